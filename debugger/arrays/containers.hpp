#pragma once

// The classes that describe an array: CuTe's tensors, mdspan, span, array, PyTorch's accessors and numba's arrays.
//
// Their members' names change from release to release, but the order of their numbers does not. So what is static is
// taken from the type, and the rest from the numbers of the value, in order.

#include <optional>
#include <string_view>

#include "debugger/arrays/array.hpp"

namespace warpsight::arrays {

struct Container {
  NumberFormat format;
  Layout layout;
  std::optional<Address> data;  // Empty if the object holds the elements itself, at its start.
};

// `type` and `value` are as gdb prints them, in full and without static members. `read` fetches what the object points
// to. Empty for any other class. Fails for a known class whose elements or layout can't be followed.
std::optional<Container> parse_container(std::string_view type, std::string_view value, const MemoryReader& read);

}  // namespace warpsight::arrays
