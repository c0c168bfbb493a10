#pragma once

// An array shrunk to a grid of cells, in which a bad tile or row stands out. The last axis runs across, and the others
// run down. A cell shows the most notable of its elements, so that a single bad one is not averaged away.

#include <cstdint>
#include <vector>

#include "debugger/arrays/statistics.hpp"

namespace warpsight::arrays {

struct HeatCell {
  bool has_nan = false;
  bool has_infinity = false;
  double peak = 0;             // The finite value of the greatest magnitude, with its sign.
  std::uint64_t position = 0;  // Of the first NaN, or else the first infinity, or else the peak.
};

struct HeatMap {
  std::uint64_t element_columns = 0;  // Elements in a row of the array.
  std::uint64_t cell_height = 1;      // In elements. Both are powers of two, as tiles are.
  std::uint64_t cell_width = 1;
  std::vector<std::vector<HeatCell>> rows;
  double peak = 0;  // The greatest magnitude of all.
};

struct HeatMapSize {
  std::uint64_t element_columns = 1;
  std::uint64_t most_rows = 1;
  std::uint64_t most_columns = 1;
};

// With a reference, it shows the error of each element instead. An error that is not finite counts as a NaN.
HeatMap heat_map(const Array& array, HeatMapSize size, const Array* reference = nullptr, Tolerance tolerance = {});

}  // namespace warpsight::arrays
