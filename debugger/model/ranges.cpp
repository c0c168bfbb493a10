#include "debugger/model/ranges.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace warpsight {

std::vector<StridedRange> ranges_of(const std::vector<std::uint32_t>& positions) {
  constexpr std::size_t shortest_strided = 4;
  std::vector<StridedRange> ranges;
  for (std::size_t start = 0; start < positions.size();) {
    auto end = start + 1;
    const auto stride = end < positions.size() ? positions[end] - positions[start] : 0;
    while (end < positions.size() && positions[end] - positions[end - 1] == stride) ++end;
    if (stride != 1 && end - start < shortest_strided) end = start + 1;
    ranges.push_back({positions[start], positions[end - 1], end - start > 1 ? stride : 1});
    start = end;
  }
  return ranges;
}

std::string format_ranges(const std::vector<StridedRange>& ranges, const RangeNotation& notation) {
  std::vector<std::string> parts;
  std::uint64_t hidden = 0;
  for (const auto& [first, last, stride] : ranges) {
    if (parts.size() == notation.most_shown) {
      hidden += (last - first) / stride + 1;
      continue;
    }
    auto& part = parts.emplace_back(notation.name(first));
    if (last != first) part += fmt::format("{}{}", notation.separator, notation.name(last));
    if (stride != 1) part += fmt::format(" by {}", stride);
  }
  return join(parts, ", ") + (hidden == 0 ? "" : fmt::format(" and {} more", with_commas(hidden)));
}

}  // namespace warpsight
