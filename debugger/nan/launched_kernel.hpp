#pragma once

// The code and the constants of one launch, as a held process tells them.

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "debugger/nan/replay/module_code.hpp"
#include "debugger/nan/stores/held_store.hpp"

namespace warpsight::nan {

// Keeps each cubin's disassembly from one held store to the next.
class Modules {
 public:
  explicit Modules(sass::Disassembler& disassembler) : disassembler_(disassembler) {}

  ModuleCode& named(const std::string& name, const HeldStore& held);

 private:
  sass::Disassembler& disassembler_;
  std::map<std::string, std::unique_ptr<ModuleCode>> modules_;
};

class LaunchedKernel {
 public:
  // Fails if the launch's cubin doesn't have its kernel.
  LaunchedKernel(HeldStore& its_process, Modules& modules, KernelLaunch its_launch);

  HeldStore& held;
  const KernelLaunch launch;
  ModuleCode& code;
  const sass::Symbol& symbol;

  // The instruction at an address, of which the lower half is enough. Fails if it is in no function of the module.
  CodePlace place_at(std::uint32_t pc);

  // These are for the launch that is held.
  // Global memory or a constant bank. It gives fewer bytes, or none, where the memory ends.
  std::string read(MemoryLocation location, std::uint32_t size);
  std::string parameters();
  // Among the parameters, of a place in bank 0.
  std::optional<std::uint32_t> parameter_offset(Address offset_in_bank) const;

 private:
  std::string read_bank(std::uint32_t bank);
  std::string bank_in_cubin(std::uint32_t bank);

  sass::KernelLayout layout_;
  std::map<std::uint32_t, std::string> banks_;
};

}  // namespace warpsight::nan
