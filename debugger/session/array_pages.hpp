#pragma once

// Arrays by index. gdb prints only an array's first elements, and folds repeated ones.

#include <cstdint>
#include <optional>
#include <vector>

#include "debugger/session/variables.hpp"

namespace warpsight {

// Empty unless the variable is an array. It asks gdb only if the printed text leaves elements out.
std::optional<std::uint64_t> array_length(Session& session, const Context& context, const Variable& variable);

// Exactly one variable for each index, fetched together. One that can't be read has gdb's message for its value.
std::vector<Variable> array_elements(Session& session, const Context& context, const Variable& array,
                                     std::uint64_t first, std::uint64_t count);

}  // namespace warpsight
