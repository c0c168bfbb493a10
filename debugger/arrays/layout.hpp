#pragma once

// Where the elements of an array lie, relative to its address, and numpy's slices of that.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::arrays {

using Shape = std::vector<std::uint64_t>;
using Index = std::vector<std::uint64_t>;

// Fails if the product overflows.
std::uint64_t element_count(std::span<const std::uint64_t> shape);
// The index of the element at this position, counting with the last axis fastest.
Index index_at(std::uint64_t position, std::span<const std::uint64_t> shape);
// "[3, 70, 1]"
std::string bracketed(std::span<const std::uint64_t> numbers);

struct Mode {
  std::uint64_t size = 1;
  std::int64_t stride = 0;  // In elements.
};

// Most axes have one mode. CuTe nests several in an axis, with the first running fastest.
struct Axis {
  std::vector<Mode> modes;
  // The part that a slice selected. An axis that an integer selected stays, with `dropped` set, so that elements can
  // still be named by their index in the whole array.
  std::uint64_t first = 0;
  std::int64_t step = 1;
  std::uint64_t count = 0;
  bool dropped = false;

  explicit Axis(std::vector<Mode> all_modes);
  std::uint64_t coordinate(std::uint64_t position) const { return first + position * step; }
  std::int64_t offset(std::uint64_t position) const;
};

// CuTe's Swizzle<bits, base, shift>, which permutes offsets to avoid bank conflicts.
struct Swizzle {
  unsigned bits = 0;
  unsigned base = 0;
  int shift = 0;
  bool of_address = false;  // It permutes byte addresses, not element offsets.

  std::uint64_t apply(std::uint64_t offset) const;
};

// One item of a slice: "3", "70:", "::-1" or "...".
struct SliceItem {
  enum class Kind { index, range, ellipsis };
  Kind kind = Kind::range;
  std::optional<std::int64_t> start, stop, step;
};
using Slice = std::vector<SliceItem>;

// What stands between the brackets. Fails with the item that is wrong.
Slice parse_slice(std::string_view text);

struct Layout {
  std::vector<Axis> axes;
  std::int64_t offset = 0;  // Added before the swizzle.
  std::optional<Swizzle> swizzle;

  static Layout row_major(const Shape& shape);
  // Fails unless there is a stride for each axis.
  static Layout strided(const Shape& shape, std::span<const std::int64_t> strides);

  Shape shape() const;
  // The index in the whole array of the element that has this position in the slice.
  Index whole_index(std::uint64_t position) const;
  // As numpy does it, but a slice that selects nothing is refused. The layout must not have been sliced before.
  Layout sliced(const Slice& slice) const;
};

}  // namespace warpsight::arrays
