#pragma once

// How the user names an array, at the prompt and in the Memory pane:
//
//   [SPACE] [TYPE[SIZE]...] EXPRESSION [strides N,...] [[SLICE]]

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/arrays/layout.hpp"
#include "debugger/model/number_format.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight::arrays {

// What is left out comes from the expression's type.
struct ArrayRequest {
  std::optional<MemorySpace> space;
  std::optional<NumberFormat> format;
  Shape shape;
  std::string expression;  // Empty for the start of the parameters or of shared memory.
  std::vector<std::int64_t> strides;
  Slice slice;
};

// As name_of() has them, or "param".
std::optional<MemorySpace> parse_memory_space(std::string_view name);

// Fails with the part that is wrong.
ArrayRequest parse_array_request(std::string_view text);

}  // namespace warpsight::arrays
