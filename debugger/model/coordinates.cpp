#include "debugger/model/coordinates.hpp"

#include <array>
#include <limits>

#include "base/text.hpp"

namespace warpsight {
namespace {

bool take_mark(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return false;
  text = trim(text.substr(1));
  return true;
}

}  // namespace

std::vector<LaneId> LaneMask::lanes() const {
  std::vector<LaneId> found;
  for (std::uint32_t rest = bits_; rest != 0; rest &= rest - 1) found.push_back(LaneMask(rest).first());
  return found;
}

std::optional<Extent> take_triple(std::string_view& text) {
  auto rest = trim(text);
  const bool bracketed = take_mark(rest, '(');
  std::array<std::uint32_t, 3> parts{};
  std::size_t count = 0;
  do {
    const auto digits = rest.substr(0, rest.find_first_of(" \t,)"));
    const auto value = parse_unsigned(digits);
    if (!value || *value > std::numeric_limits<std::uint32_t>::max() || count == parts.size()) return std::nullopt;
    parts.at(count++) = *value;
    rest = trim(rest.substr(digits.size()));
  } while (take_mark(rest, ','));
  if (bracketed && !take_mark(rest, ')')) return std::nullopt;
  text = rest;
  return Extent{parts[0], parts[1], parts[2]};
}

}  // namespace warpsight
