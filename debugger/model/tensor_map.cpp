#include "debugger/model/tensor_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace warpsight {
namespace {

struct ElementType {
  std::string_view name;
  std::uint32_t bytes;
};

// By the hardware's numbers, which are not those of CUtensorMapDataType.
constexpr auto element_types = std::to_array<ElementType>({{"uint8", 1},
                                                           {"uint16", 2},
                                                           {"uint32", 4},
                                                           {"int32", 4},
                                                           {"uint64", 8},
                                                           {"int64", 8},
                                                           {"float16", 2},
                                                           {"float32", 4},
                                                           {"float32", 4},
                                                           {"float64", 8},
                                                           {"bfloat16", 2}});

constexpr std::uint32_t most_dimensions = 5;

constexpr std::uint32_t bit_field(std::uint32_t word, std::uint32_t first, std::uint32_t count) {
  return word >> first & ((1U << count) - 1);
}

// 0 for none, then `least` bytes, doubling.
constexpr std::uint32_t doubling_size(std::uint32_t code, std::uint32_t least) {
  return code == 0 ? 0 : least << (code - 1);
}

}  // namespace

std::optional<TensorMap> decode_tensor_map(std::span<const std::uint8_t> bytes) {
  std::array<std::uint32_t, 16> words{};
  if (bytes.size() < sizeof words) return std::nullopt;
  std::memcpy(words.data(), bytes.data(), sizeof words);
  const auto flags = words[2];
  const auto rank = bit_field(flags, 4, 3) + 1;
  const auto type = bit_field(flags, 7, 4);
  if (rank > most_dimensions || type >= element_types.size() || bit_field(flags, 1, 3) != 0) return std::nullopt;

  TensorMap map{.base = words[0] | Address{words[1]} << 32,
                .element_type = bit_field(flags, 16, 1) != 0 ? "tfloat32" : element_types[type].name,
                .element_bytes = element_types[type].bytes,
                .is_im2col = bit_field(flags, 0, 1) != 0,
                .interleave_bytes = doubling_size(bit_field(flags, 11, 2), 16),
                .swizzle_bytes = doubling_size(bit_field(flags, 13, 2), 32),
                .l2_promotion_bytes = doubling_size(bit_field(flags, 17, 2), 64),
                .fills_with_nan = bit_field(flags, 15, 1) != 0};
  map.box.push_back(bit_field(words[13], 24, 8) + 1);
  if (map.is_im2col) map.box.push_back(bit_field(words[15], 0, 10) + 1);
  for (std::uint32_t at = 0; at < rank; ++at) {
    map.sizes.push_back(std::uint64_t{words[8 + at]} + 1);
    map.element_strides.push_back(bit_field(words[13], 3 * at, 3) + 1);
    if (at == 0) continue;
    map.strides.push_back((words[2 + at] | std::uint64_t{bit_field(words[7], 4 * (at - 1), 4)} << 32) * 16);
    if (!map.is_im2col) map.box.push_back(bit_field(words[14], 8 * (at - 1), 8) + 1);
  }
  const bool has_whole_rows = map.interleave_bytes != 0 || map.box[0] * map.element_bytes % 16 == 0;
  const bool has_spare_sizes = std::any_of(&words[8 + rank], &words[13], [](std::uint32_t it) { return it != 0; });
  if ((map.is_im2col || map.interleave_bytes != 0) && rank < 3) return std::nullopt;
  if (map.base % 16 != 0 || map.base >> 57 != 0 || !has_whole_rows || has_spare_sizes) return std::nullopt;
  return map;
}

std::string describe_shape(const TensorMap& map) {
  return fmt::format("{}[{}]", map.element_type, fmt::join(map.sizes.rbegin(), map.sizes.rend(), ", "));
}

// The layout on sm_90, as the compiler initialises it and as real dumps show it. The counts are kept negated.
std::optional<MbarrierState> decode_mbarrier(std::uint64_t word) {
  const auto negated_field = [&](int first_bit, int bits) {
    return (0 - (word >> first_bit)) & ((std::uint64_t{1} << bits) - 1);
  };
  constexpr int byte_count_bits = 21;
  const auto bytes = static_cast<std::int32_t>(negated_field(21, byte_count_bits));
  const MbarrierState state{
      .phase = static_cast<std::uint32_t>(word >> 63),
      .expected = static_cast<std::uint32_t>(negated_field(1, 20)),
      .pending = static_cast<std::uint32_t>(negated_field(43, 20)),
      .pending_bytes = bytes >= 1 << (byte_count_bits - 1) ? bytes - (1 << byte_count_bits) : bytes};
  return state.expected != 0 && state.pending <= state.expected ? std::optional(state) : std::nullopt;
}

}  // namespace warpsight
