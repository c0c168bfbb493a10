#pragma once

// The two structures that Hopper's asynchronous copies depend on. NVIDIA documents the layout of neither: that of a
// CUtensorMap is learnt from what cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col make, and a test keeps it true.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/model/coordinates.hpp"

namespace warpsight {

constexpr std::size_t tensor_map_bytes = 128;
constexpr std::size_t tensor_map_alignment = 64;

// Lists run innermost first, as cuTensorMapEncodeTiled takes them.
struct TensorMap {
  Address base = 0;
  std::string_view element_type;  // "float16"
  std::uint32_t element_bytes = 0;
  std::vector<std::uint64_t> sizes;
  std::vector<std::uint64_t> strides;  // In bytes, without the innermost.
  std::vector<std::uint32_t> box;      // For im2col, the channels and the pixels.
  std::vector<std::uint32_t> element_strides;
  bool is_im2col = false;
  std::uint32_t interleave_bytes = 0;
  std::uint32_t swizzle_bytes = 0;
  std::uint32_t l2_promotion_bytes = 0;
  bool fills_with_nan = false;
};

// Empty if no call of the driver could have made these bytes.
std::optional<TensorMap> decode_tensor_map(std::span<const std::uint8_t> bytes);

// "float16[4096, 128]", outermost first as numpy has it. Outer sizes of 1 stay.
std::string describe_shape(const TensorMap& map);

// One bulk tensor copy. What can't be recovered is empty.
struct TensorCopy {
  std::optional<TensorMap> map;
  std::optional<Address> map_address;
  std::optional<std::uint32_t> parameter_offset;  // Of the map, if it is among the kernel's parameters.
  std::optional<std::vector<std::int32_t>> coordinates;
};

struct MbarrierState {
  std::uint32_t phase = 0;  // Parity of the phase in progress.
  std::uint32_t expected = 0;
  std::uint32_t pending = 0;       // Arrivals.
  std::int32_t pending_bytes = 0;  // Of asynchronous copies.
};

// Empty for a word that no mbarrier.init could have led to.
std::optional<MbarrierState> decode_mbarrier(std::uint64_t word);

}  // namespace warpsight
