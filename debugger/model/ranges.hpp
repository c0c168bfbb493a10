#pragma once

// Lists of lanes, threads or blocks as text. Reports write "0-63, 96-127". Lists of values write "0..63", since a
// hyphen there would read as a minus sign. Scenarios match both, so each notation stays where it is.

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

// Both ends are included.
struct StridedRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t stride = 1;
};

struct RangeNotation {
  std::string_view separator = "..";
  std::size_t most_shown = std::numeric_limits<std::size_t>::max();  // The rest become "and N more".
  std::function<std::string(std::uint64_t)> name = [](std::uint64_t index) { return std::to_string(index); };
};

// `positions` must be in ascending order.
std::vector<StridedRange> ranges_of(const std::vector<std::uint32_t>& positions);

// "0..4, 6, 8..30 by 2"
std::string format_ranges(const std::vector<StridedRange>& ranges, const RangeNotation& notation = {});

}  // namespace warpsight
