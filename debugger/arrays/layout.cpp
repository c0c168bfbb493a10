#include "debugger/arrays/layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::arrays {
namespace {

// Far more than any memory holds, and small enough that offsets and byte counts can't overflow.
constexpr std::uint64_t most_addressable = std::uint64_t{1} << 48;

SliceItem parse_slice_item(std::string_view text) {
  if (text == "...") return {.kind = SliceItem::Kind::ellipsis};
  const auto parts = split(text, ':');
  const auto number_at = [&](std::size_t at) -> std::optional<std::int64_t> {
    if (parts.size() > 1 && (at >= parts.size() || trim(parts[at]).empty())) return std::nullopt;
    const auto number = parse_signed(trim(parts[at]));
    if (!number || parts.size() > 3 || std::cmp_greater(*number, most_addressable) ||
        *number < -static_cast<std::int64_t>(most_addressable))
      fail("'{}' is not an index or a range. A slice looks like [1, 70:, :8, ::2].", text);
    return number;
  };
  if (parts.size() == 1) return {.kind = SliceItem::Kind::index, .start = number_at(0)};
  const SliceItem item{SliceItem::Kind::range, number_at(0), number_at(1), number_at(2)};
  if (item.step == 0) fail("The step of '{}' can't be 0.", text);
  return item;
}

void select(Axis& axis, std::size_t number, const SliceItem& item) {
  const auto size = static_cast<std::int64_t>(axis.count);
  const auto from_start = [&](std::int64_t index) { return index < 0 ? index + size : index; };
  if (item.kind == SliceItem::Kind::index) {
    const auto index = from_start(item.start.value_or(0));
    if (index < 0 || index >= size)
      fail("Index {} is outside axis {}, whose size is {}.", item.start.value_or(0), number, size);
    axis.first = index;
    axis.count = 1;
    axis.dropped = true;
    return;
  }
  axis.step = item.step.value_or(1);
  const std::int64_t least = axis.step > 0 ? 0 : -1;
  const auto bound = [&](std::optional<std::int64_t> given, bool low) {
    return given ? std::clamp(from_start(*given), least, least + size) : low ? least : least + size;
  };
  const auto start = bound(item.start, axis.step > 0);
  const auto distance = (bound(item.stop, axis.step < 0) - start) * (axis.step > 0 ? 1 : -1);
  if (distance <= 0) fail("The slice selects nothing of axis {}, whose size is {}.", number, size);
  axis.first = start;
  axis.count = (distance - 1) / std::abs(axis.step) + 1;
}

}  // namespace

std::uint64_t element_count(std::span<const std::uint64_t> shape) {
  std::uint64_t count = 1;
  for (const auto size : shape) {
    if (__builtin_mul_overflow(count, size, &count) || count > most_addressable)
      fail("The shape {} has more elements than any memory holds.", bracketed(shape));
  }
  return count;
}

Index index_at(std::uint64_t position, std::span<const std::uint64_t> shape) {
  Index index(shape.size());
  for (auto axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return index;
}

std::string bracketed(std::span<const std::uint64_t> numbers) { return fmt::format("[{}]", fmt::join(numbers, ", ")); }

Axis::Axis(std::vector<Mode> all_modes) : modes(std::move(all_modes)) {
  Shape sizes;
  for (const auto& mode : modes) {
    sizes.push_back(mode.size);
    const std::uint64_t distance = mode.stride < 0 ? -static_cast<std::uint64_t>(mode.stride) : mode.stride;
    if (mode.size > 1 && distance > most_addressable / mode.size)
      fail("A stride of {} reaches past the end of any memory.", mode.stride);
  }
  count = element_count(sizes);
  if (count == 0) fail("The array has no elements: the size of one axis is 0.");
}

std::int64_t Axis::offset(std::uint64_t position) const {
  std::int64_t sum = 0;
  auto rest = coordinate(position);
  for (const auto& mode : modes) {
    sum += static_cast<std::int64_t>(rest % mode.size) * mode.stride;
    rest /= mode.size;
  }
  return sum;
}

std::uint64_t Swizzle::apply(std::uint64_t offset) const {
  const auto mask = ((std::uint64_t{1} << bits) - 1) << base;
  return shift >= 0 ? offset ^ (offset >> shift & mask) : offset ^ (offset & mask) << -shift;
}

Slice parse_slice(std::string_view text) {
  text = trim(text);
  if (text.ends_with(',')) text.remove_suffix(1);
  Slice slice;
  for (const auto item : split(text, ',')) slice.push_back(parse_slice_item(trim(item)));
  return slice;
}

Layout Layout::row_major(const Shape& shape) {
  std::vector<std::int64_t> strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(static_cast<std::int64_t>(element_count(std::span(shape).subspan(axis + 1))));
  return strided(shape, strides);
}

Layout Layout::strided(const Shape& shape, std::span<const std::int64_t> strides) {
  if (strides.size() != shape.size())
    fail("The shape {} needs {}, not {}.", bracketed(shape), counted(shape.size(), "stride"), strides.size());
  element_count(shape);
  Layout layout;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    layout.axes.emplace_back(std::vector<Mode>{{shape[axis], strides[axis]}});
  return layout;
}

Shape Layout::shape() const {
  Shape sizes;
  for (const auto& axis : axes) {
    if (!axis.dropped) sizes.push_back(axis.count);
  }
  return sizes;
}

Index Layout::whole_index(std::uint64_t position) const {
  Index index(axes.size());
  for (auto at = axes.size(); at-- > 0; position /= axes[at].count)
    index[at] = axes[at].coordinate(position % axes[at].count);
  return index;
}

Layout Layout::sliced(const Slice& slice) const {
  const auto ellipses =
      static_cast<std::size_t>(std::ranges::count(slice, SliceItem::Kind::ellipsis, &SliceItem::kind));
  if (ellipses > 1) fail("A slice can have only one '...'.");
  const auto named = slice.size() - ellipses;
  if (named > axes.size())
    fail("The slice has {}, but the array's shape is {}.", counted(named, "part"), bracketed(shape()));
  auto result = *this;
  std::size_t axis = 0;
  for (const auto& item : slice) {
    if (item.kind == SliceItem::Kind::ellipsis) {
      axis += axes.size() - named;
    } else {
      select(result.axes[axis], axis, item);
      ++axis;
    }
  }
  return result;
}

}  // namespace warpsight::arrays
