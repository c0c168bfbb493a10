#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/targets/link.hpp"

namespace warpsight {

enum class RegisterClass { general, predicate, uniform, uniform_predicate };

struct RegisterName {
  RegisterClass kind = RegisterClass::general;
  std::uint32_t index = 0;

  auto operator<=>(const RegisterName&) const = default;
};

// "R0", "P1", "UR4", "UP0"
std::string to_string(RegisterName name);
// With or without the $, in either case.
std::optional<RegisterName> parse_register(std::string_view text);

// One value for each name, empty where it is unavailable.
using RegisterValues = std::vector<std::optional<std::uint32_t>>;

struct HostRegister {
  std::string name;
  std::string bits;     // "0x246"
  std::string meaning;  // "[ IF ZF PF ]"
};

namespace gdb {

// gdb's number for each register, from its list of their names. The numbers differ between versions.
std::map<RegisterName, int> numbers_of_registers(const std::vector<std::string_view>& names);

// Those that the thread's kernel has allocated, in the order of RegisterClass.
std::vector<RegisterName> allocated_registers(Link& link, const GpuFocus& thread);

// One row for each thread, fetched together. gdb's list of registers is taken from the thread `listed_in`, so choose
// one whose list is likely to be cached.
std::vector<RegisterValues> read_registers(Link& link, const std::vector<GpuFocus>& threads,
                                           const std::vector<RegisterName>& names, const GpuFocus& listed_in);

// The general registers of a host thread.
std::vector<HostRegister> host_registers(Link& link, const Context& context);

}  // namespace gdb
}  // namespace warpsight
