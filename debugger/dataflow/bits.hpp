#pragma once

#include <cstdint>
#include <optional>

namespace warpsight::dataflow {

constexpr std::uint64_t all_bits = ~std::uint64_t{0};
constexpr std::uint64_t word_bits = 0xffffffff;

constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? all_bits : (std::uint64_t{1} << count) - 1;
}

// A 64-bit number of which only some bits may be known: a faulting load often leaves just half of its address.
struct Bits {
  std::uint64_t value = 0;  // 0 where it isn't known.
  std::uint64_t known = 0;

  static constexpr Bits exactly(std::uint64_t number) { return {number, all_bits}; }
  static constexpr Bits part(std::uint64_t number, std::uint64_t mask) { return {number & mask, mask}; }

  constexpr bool is_exact() const { return known == all_bits; }
  constexpr std::optional<std::uint64_t> exact() const { return is_exact() ? std::optional(value) : std::nullopt; }
  constexpr bool is(std::uint64_t number) const { return is_exact() && value == number; }
  constexpr bool has(std::uint64_t mask) const { return (known & mask) == mask; }
  constexpr std::uint64_t zeros() const { return known & ~value; }
  constexpr std::uint64_t least() const { return value; }
  constexpr std::uint64_t most() const { return value | ~known; }

  constexpr bool conflicts_with(Bits other) const { return ((value ^ other.value) & known & other.known) != 0; }
  // What holds when it may be either.
  constexpr Bits common_with(Bits other) const { return part(value, known & other.known & ~(value ^ other.value)); }
  constexpr Bits inverted() const { return part(~value, known); }
  constexpr bool operator==(const Bits&) const = default;
};

}  // namespace warpsight::dataflow
