#pragma once

// Places on a GPU. Each kind of coordinate is a type of its own, so that a lane can't be passed for a warp.

#include <bit>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace warpsight {

using Address = std::uint64_t;

enum class DeviceId : std::uint32_t {};
enum class SmId : std::uint32_t {};
enum class WarpId : std::uint32_t {};  // A slot of an SM, not the warp's rank in its block.
enum class LaneId : std::uint32_t {};
enum class KernelId : std::uint64_t {};  // cuda-gdb's own count of launches.
enum class GridId : std::int64_t {};     // The driver's, per device.

template <class Id>
  requires std::is_enum_v<Id>
constexpr auto number(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

constexpr std::uint32_t lanes_per_warp = 32;

class LaneMask {
 public:
  constexpr LaneMask() = default;
  constexpr explicit LaneMask(std::uint32_t bits) : bits_(bits) {}
  static constexpr LaneMask all() { return LaneMask(~0U); }
  static constexpr LaneMask only(LaneId lane) { return LaneMask(1U << number(lane)); }

  constexpr std::uint32_t bits() const { return bits_; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr int count() const { return std::popcount(bits_); }
  constexpr bool has(LaneId lane) const { return number(lane) < lanes_per_warp && (bits_ >> number(lane) & 1U) != 0; }
  constexpr void add(LaneId lane) { bits_ |= only(lane).bits_; }
  constexpr LaneId first() const { return static_cast<LaneId>(std::countr_zero(bits_)); }
  std::vector<LaneId> lanes() const;

  constexpr LaneMask operator&(LaneMask other) const { return LaneMask(bits_ & other.bits_); }
  constexpr LaneMask operator|(LaneMask other) const { return LaneMask(bits_ | other.bits_); }
  constexpr LaneMask operator~() const { return LaneMask(~bits_); }
  constexpr bool operator==(const LaneMask&) const = default;

 private:
  std::uint32_t bits_ = 0;
};

// Ordered as CUDA numbers threads and blocks: x runs fastest.
template <class Tag>
struct Triple {
  std::uint32_t x = 0;
  std::uint32_t y = 0;
  std::uint32_t z = 0;

  constexpr bool operator==(const Triple&) const = default;
  constexpr std::strong_ordering operator<=>(const Triple& other) const {
    return z != other.z ? z <=> other.z : y != other.y ? y <=> other.y : x <=> other.x;
  }
};

using BlockIndex = Triple<struct BlockTag>;
using ThreadIndex = Triple<struct ThreadTag>;
using Extent = Triple<struct ExtentTag>;  // gridDim, blockDim or clusterDim.

constexpr std::uint64_t volume(Extent extent) { return std::uint64_t{extent.x} * extent.y * extent.z; }

template <class Tag>
constexpr bool within(Triple<Tag> index, Extent extent) {
  return index.x < extent.x && index.y < extent.y && index.z < extent.z;
}

template <class Tag>
constexpr std::uint64_t linear(Triple<Tag> index, Extent extent) {
  return (std::uint64_t{index.z} * extent.y + index.y) * extent.x + index.x;
}

template <class Index>
constexpr Index from_linear(std::uint64_t position, Extent extent) {
  if (extent.x == 0 || extent.y == 0) return {};
  return {static_cast<std::uint32_t>(position % extent.x), static_cast<std::uint32_t>(position / extent.x % extent.y),
          static_cast<std::uint32_t>(position / extent.x / extent.y)};
}

// "(5,0,0)"
template <class Tag>
std::string to_string(Triple<Tag> triple) {
  return "(" + std::to_string(triple.x) + "," + std::to_string(triple.y) + "," + std::to_string(triple.z) + ")";
}

// Removes "5", "5,2", "(5,2)" or "( 5, 2, 0 )" from the start of `text`, with the blanks after it. Parts left out are
// 0. Leaves `text` alone if it starts with none of these.
std::optional<Extent> take_triple(std::string_view& text);

template <class Index>
std::optional<Index> take_index(std::string_view& text) {
  const auto triple = take_triple(text);
  return triple ? std::optional(Index{triple->x, triple->y, triple->z}) : std::nullopt;
}

template <class Index>
std::optional<Index> parse_index(std::string_view text) {
  const auto index = take_index<Index>(text);
  return text.empty() ? index : std::nullopt;
}

// Where a warp sits in the hardware.
struct WarpSlot {
  DeviceId device{};
  SmId sm{};
  WarpId warp{};

  auto operator<=>(const WarpSlot&) const = default;
};

}  // namespace warpsight
