#pragma once

// Memory as bytes, and code as instructions.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "debugger/model/number_format.hpp"
#include "debugger/model/snapshot.hpp"
#include "debugger/targets/link.hpp"

namespace warpsight {

struct PointedMemory {
  MemoryLocation location;
  std::optional<NumberFormat> format;     // Of its elements, where the expression's type says.
  std::vector<std::uint64_t> dimensions;  // Of an array of such elements.
};

struct DisassembledInstruction {
  Address address = 0;
  std::string text;
  std::string file;
  std::optional<int> line;
};

namespace gdb {

struct ReadFailure {
  std::string cause;      // "it is out of range, or not mapped"
  bool unmapped = false;  // The driver has said that no memory is there.
};
using ReadResult = std::variant<std::vector<std::uint8_t>, ReadFailure>;

// With the focus on the host, this reads the host's memory whatever the space.
ReadResult read_memory(Link& link, Snapshot& gpu, const Focus& focus, MemoryLocation location, std::size_t size);

// Where a pointer, an array or a number points. Without `space`, the expression's type chooses, and else it is generic.
PointedMemory locate(Link& link, const Context& context, const std::string& expression,
                     std::optional<MemorySpace> space);

// The function that holds `pc`: SASS, or the host's instructions.
std::vector<DisassembledInstruction> disassemble(Link& link, const Focus& focus, Address pc);

}  // namespace gdb
}  // namespace warpsight
