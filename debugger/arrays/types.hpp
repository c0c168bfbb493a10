#pragma once

// What the types of a program say about its arrays. Types and values are text, as gdb prints them.

#include <optional>
#include <string>
#include <string_view>

#include "debugger/arrays/array.hpp"

namespace warpsight::arrays {

// A number, or a short vector of numbers such as float4.
struct ElementType {
  NumberFormat format;
  std::uint32_t lanes = 1;
};

// By its name, with or without a namespace: "unsigned long", "__half2", "c10::BFloat16".
std::optional<ElementType> element_type(std::string_view name);

// A type taken apart: "@shared const float (&)[8][8]".
struct DeclaredType {
  std::string base;                  // "float"
  std::optional<MemorySpace> space;  // Where the elements are.
  bool is_pointer = false;
  bool holds_pointers = false;  // The elements are themselves pointers.
  Shape dimensions;             // Of the array, or of the array that is pointed to.

  bool is_indirect() const { return is_pointer || !dimensions.empty(); }
  std::optional<ElementType> element() const;
};

// Takes what `whatis` or `ptype` prints.
DeclaredType parse_declared_type(std::string_view text);

// Whether gdb's text may hold a float of 8 or 16 bits as the struct that wraps its bits: "{x = 16576}".
bool may_hold_wrapped_floats(std::string_view value);
// Writes those as numbers, if the type is made of such floats.
std::string unwrap_floats(std::string_view value, const DeclaredType& type);

}  // namespace warpsight::arrays
