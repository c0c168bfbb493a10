#pragma once

// numpy's .npy files.

#include <optional>
#include <string>
#include <string_view>

#include "debugger/arrays/array.hpp"

namespace warpsight::arrays {

// numpy has no bfloat16 and no 8-bit floats, so these become float32, which holds them exactly.
Array in_numpy_format(Array array);

// What precedes the bytes of an array that is in one of numpy's formats.
std::string npy_header(const Array& array);

// Takes either order of axes and of bytes. numpy saves the types of ml_dtypes as unnamed bytes, which are read as
// `opaque` if that has their size. Fails with the cause.
Array parse_npy(std::string_view file, std::optional<NumberFormat> opaque = std::nullopt);

}  // namespace warpsight::arrays
