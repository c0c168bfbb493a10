#pragma once

// The protocol's memoryReference for a variable. It holds the expression, not the address, so listing variables costs
// no query, and a memory view that stays open follows a pointer from stop to stop.

#include <optional>
#include <string>

#include "debugger/model/snapshot.hpp"

namespace warpsight::dap {

struct MemoryReference {
  std::optional<int> thread;  // Empty for the session's focus.
  int frame = 0;
  std::optional<MemorySpace> space;
  std::string expression;
};

// "THREAD:FRAME:SPACE:EXPRESSION", where SPACE may be empty.
std::string to_string(const MemoryReference& reference);
// It takes a bare address too.
MemoryReference parse_memory_reference(std::string_view text);

}  // namespace warpsight::dap
