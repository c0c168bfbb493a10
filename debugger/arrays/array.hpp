#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "debugger/arrays/layout.hpp"
#include "debugger/model/number_format.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight::arrays {

// An array in the program's memory.
struct ArrayView {
  MemoryLocation start;
  NumberFormat format;
  Layout layout;

  // Of the element at this position of the slice, counting with the last axis fastest.
  Address address_at(std::uint64_t position) const;
  // Whether each element follows the one before it in memory.
  bool is_packed() const;
  // "bfloat16[4, 77, 64]"
  std::string type() const;
};

// A copy of an array's elements, packed with the last axis fastest.
struct Array {
  NumberFormat format;
  Shape shape;
  std::string bytes;

  std::uint64_t size() const { return bytes.size() / format.size; }
  std::uint64_t bits_at(std::uint64_t position) const;
  double operator[](std::uint64_t position) const { return to_double(bits_at(position), format); }
  std::string text_at(std::uint64_t position) const { return format_number(bits_at(position), format); }
};

// Returns exactly that many bytes, or fails.
using MemoryReader = std::function<std::string(Address, std::uint64_t size)>;

// Reads the elements with few, large reads. It reads the gaps between them too, unless those are most of the memory.
Array gather(const ArrayView& view, const MemoryReader& read);

// The bytes of `count` elements from position `first` on. It suits a screenful, and gather() a whole array.
std::string gather_range(const ArrayView& view, std::uint64_t first, std::uint64_t count, const MemoryReader& read);

// The elements of `array` that a layout selects.
Array rearranged(const Array& array, const Layout& layout);

}  // namespace warpsight::arrays
