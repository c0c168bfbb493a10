#pragma once

// Registers, memory and code, as bits.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "debugger/model/number_format.hpp"
#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"
#include "debugger/targets/memory.hpp"
#include "debugger/targets/registers.hpp"

namespace warpsight {

// Those that the thread's kernel has allocated, in the order of RegisterClass.
std::vector<RegisterName> allocated_registers(Session& session, const GpuFocus& thread);
// One row for each thread, fetched together.
std::vector<RegisterValues> read_registers(Session& session, const std::vector<GpuFocus>& threads,
                                           const std::vector<RegisterName>& names);
// The bits for what a user typed. Without a format, the text says whether it is a float.
// In a 16-bit format, "{1, 0.5}" sets both halves, and one number the low half.
std::uint32_t parse_register(std::string_view text, std::optional<NumberFormat> format, std::uint32_t old_bits);
void write_register(Session& session, const GpuFocus& thread, RegisterName name, std::uint32_t bits);
// The general registers of a host thread.
std::vector<HostRegister> host_registers(Session& session, const Context& context);

// Where a pointer, an array or a number points. Without `space`, the expression's type chooses, and else it is generic.
MemoryLocation locate(Session& session, const Context& context, const std::string& expression,
                      std::optional<MemorySpace> space = std::nullopt);

// Any amount. With the focus on the host, the address decides between the host's memory and global memory, whatever the
// space. Fails with the cause.
std::string read_bytes(Session& session, const Focus& focus, MemoryLocation location, std::size_t size);
inline std::vector<std::uint8_t> read_memory(Session& session, const Focus& focus, MemoryLocation location,
                                             std::size_t size) {
  const auto bytes = read_bytes(session, focus, location, size);
  return {bytes.begin(), bytes.end()};
}

// The function that holds `pc`, by cuda-gdb: SASS, or the host's instructions.
std::vector<DisassembledInstruction> disassemble_function(Session& session, const Focus& focus, Address pc);

}  // namespace warpsight
