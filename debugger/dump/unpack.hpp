#pragma once

#include <functional>
#include <string_view>

namespace warpsight::dump {

enum class Packing { none, gzip, xz, zstd };

Packing packing_of(std::string_view first_bytes);

// Hands what is left of the stream to `take`, unpacked and piece by piece, until it ends or `take` returns false. Fails
// if the packing is damaged or cut short.
void unpack(int descriptor, const std::function<bool(std::string_view)>& take);

}  // namespace warpsight::dump
