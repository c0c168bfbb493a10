#pragma once

// Traces a failed bounds check in a kernel of torch.compile back to the model. Inductor records no lines, but the file
// that it generates has each kernel's source, the part of the graph that it came from, and the call that launches it.
// The graph's nodes are named after the model's variables.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace warpsight::history {

struct IndexingOperation {
  std::string operation;  // ATen's name for it: "embedding", "gather", "index".
  std::string node;       // The variable that the model assigns it to, or else a name such as "getitem_2".
  std::optional<std::size_t> table_parameter;  // The kernel's parameter that is indexed, from 0.
};

// `call_line` is that of the launch, from 1, and `message` the assert's. Empty unless exactly one operation fits.
std::optional<IndexingOperation> failed_operation(std::span<const std::string> generated, int call_line,
                                                  std::string_view message);

// The only line of the model's file that fits, from 1. `table` is the indexed tensor's name, if it is known, and
// `function_line` is the first of the function that was compiled, or 0.
std::optional<int> line_of_operation(std::span<const std::string> model, const IndexingOperation& operation,
                                     std::string_view table, int function_line);

// The name of the function that holds the line. Empty outside functions.
std::string function_around(std::span<const std::string> model, int line);

}  // namespace warpsight::history
