#pragma once

// Just enough of PTX's syntax to find functions, and the source lines of their statements.

#include <string_view>
#include <vector>

#include "debugger/inspect/inventory.hpp"
#include "debugger/inspect/listing.hpp"

namespace warpsight {

// Adds what a trimmed line says of the builder's last unit: its version, target, kernels and line information.
void note_ptx_line(std::string_view line, InventoryBuilder& builder);

struct PtxFunction {
  std::vector<ListingLine> lines;  // Empty if the text doesn't define it.
  std::vector<int> numbers;        // Of each of them in the text, from 1.
};

PtxFunction ptx_function(std::string_view text, std::string_view mangled);

}  // namespace warpsight
