#pragma once

// Registers and memory, as bits.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "debugger/model/number_format.hpp"
#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"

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
// gdb's, from its list of names.
std::map<RegisterName, int> numbers_of_registers(mi::Value names);

// Those that the thread's kernel has allocated, in the order of RegisterClass.
std::vector<RegisterName> allocated_registers(Session& session, const GpuFocus& thread);

// One value for each name, empty where it is unavailable.
using RegisterValues = std::vector<std::optional<std::uint32_t>>;
// One row for each thread, fetched together.
std::vector<RegisterValues> read_registers(Session& session, const std::vector<GpuFocus>& threads,
                                           const std::vector<RegisterName>& names);
// In the focused thread.
void write_register(Session& session, RegisterName name, std::uint32_t bits);

// As name_of() has them, or "param".

std::optional<MemorySpace> parse_memory_space(std::string_view name);

struct PointedMemory {
  MemoryLocation location;
  std::optional<NumberFormat> format;     // Of its elements, where the expression's type says.
  std::vector<std::uint64_t> dimensions;  // Of an array of such elements.
};

// Where a pointer, an array or a number points. Without `space`, the expression's type chooses, and else it is generic.
PointedMemory locate(Session& session, const Context& context, const std::string& expression,
                     std::optional<MemorySpace> space = std::nullopt);

// With the focus on the host, this reads the host's memory whatever the space. Fails with the cause.
std::vector<std::uint8_t> read_memory(Session& session, const Focus& focus, MemoryLocation location, std::size_t size);

struct DisassembledInstruction {
  Address address = 0;
  std::string text;
  std::string file;
  std::optional<int> line;
};

// The function that holds `pc`, by cuda-gdb: SASS, or the host's instructions.
std::vector<DisassembledInstruction> disassemble_function(Session& session, const Focus& focus, Address pc);

}  // namespace warpsight
