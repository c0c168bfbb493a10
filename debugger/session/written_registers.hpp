#pragma once

// An optimised build has no variables, so after a step its user gets the registers that the line has written.

#include <string>
#include <vector>

#include "debugger/sass/function.hpp"
#include "debugger/targets/registers.hpp"

namespace warpsight {

struct WrittenRegister {
  std::string name;   // "R4", or "R2:R3" for 64 bits.
  std::string value;  // As the instruction that wrote it, or else the next that reads it, takes its bits.
};

struct RegisterChange {
  std::vector<RegisterName> names;
  RegisterValues before;
  RegisterValues after;
};

// `stops` are the PCs at which the thread was seen on its way, the first and the last included. The latest write comes
// last. A register that kept its value is listed only if an instruction that writes it has certainly run.
std::vector<WrittenRegister> written_registers(const sass::Function& function, const std::vector<Address>& stops,
                                               const RegisterChange& change);

// "R4 = 0.125, R7 = 3, P0 = true"
std::string describe(const std::vector<WrittenRegister>& registers);

}  // namespace warpsight
