#include "debugger/arrays/heat_map.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/tasks.hpp"

namespace warpsight::arrays {
namespace {

std::uint64_t parts_of(std::uint64_t whole, std::uint64_t part) { return (whole + part - 1) / part; }

void add_to_cell(HeatCell& cell, double value, std::uint64_t position) {
  if (cell.has_nan) return;
  const bool is_new_peak = std::isfinite(value) && std::abs(value) > std::abs(cell.peak);
  if (std::isnan(value) || (!cell.has_infinity && (is_new_peak || std::isinf(value)))) cell.position = position;
  cell.has_nan = std::isnan(value);
  cell.has_infinity |= std::isinf(value);
  if (is_new_peak) cell.peak = value;
}

}  // namespace

HeatMap heat_map(const Array& array, HeatMapSize size, const Array* reference, Tolerance tolerance) {
  const auto columns = size.element_columns;
  const auto rows = parts_of(array.size(), columns);
  HeatMap map{columns, std::bit_ceil(parts_of(rows, size.most_rows)),
              std::bit_ceil(parts_of(columns, size.most_columns))};
  for (std::uint64_t at = 0, count = array.size(); at < count; ++at) {
    const auto row = at / columns / map.cell_height;
    const auto column = at % columns / map.cell_width;
    if (row == map.rows.size()) map.rows.emplace_back();
    if (column == map.rows[row].size()) map.rows[row].push_back({.position = at});
    double value = array[at];
    if (reference != nullptr) value = tolerance.error(value, (*reference)[at]);
    if (reference != nullptr && std::isinf(value)) value = NAN;
    add_to_cell(map.rows[row][column], value, at);
    if (std::isfinite(value)) map.peak = std::max(map.peak, std::abs(value));
    if (at % 4096 == 0) give_way();
  }
  return map;
}

}  // namespace warpsight::arrays
