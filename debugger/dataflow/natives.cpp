// Floating-point results are given only where IEEE arithmetic fixes them: not for NaNs, whose bits differ between
// processors, nor for denormals, which an instruction may flush.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "debugger/dataflow/terms.hpp"

namespace warpsight::dataflow {
namespace {

constexpr Bits unknown_word = Bits::part(0, ~word_bits);

bool is_portable(float number) { return std::fpclassify(number) != FP_NAN && std::fpclassify(number) != FP_SUBNORMAL; }

Bits float_bits(float number) {
  return is_portable(number) ? Bits::exactly(std::bit_cast<std::uint32_t>(number)) : unknown_word;
}

template <class Integer>
Bits saturated(float number) {
  const double limited =
      std::clamp<double>(number, std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max());
  return Bits::exactly(static_cast<std::uint32_t>(static_cast<Integer>(limited)));
}

Bits evaluate_float(Native function, float a, float b, float c) {
  if (!is_portable(a) || !is_portable(b) || !is_portable(c)) return unknown_word;
  switch (function) {
    case Native::float_multiply: return float_bits(a * b);
    case Native::float_add: return float_bits(a + b);
    case Native::float_fused: return float_bits(std::fma(a, b, c));
    case Native::float_less: return Bits::exactly(a < b ? 1 : 0);
    case Native::float_equal: return Bits::exactly(a == b ? 1 : 0);
    case Native::float_floor: return float_bits(std::floor(a));
    case Native::float_ceiling: return float_bits(std::ceil(a));
    case Native::float_truncate: return float_bits(std::trunc(a));
    case Native::float_nearest: return float_bits(std::nearbyint(a));
    case Native::to_signed: return saturated<std::int32_t>(a);
    case Native::to_unsigned: return saturated<std::uint32_t>(a);
    default: return unknown_word;
  }
}

}  // namespace

bool is_division_estimate(const Node& node, const Node& divisor) {
  const bool rounds_upwards =
      divisor.op == Op::native && divisor.detail == static_cast<std::uint64_t>(Native::to_float_upwards);
  return node.op == Op::estimate && (rounds_upwards || divisor.op == Op::constant);
}

std::optional<std::uint32_t> estimate_reciprocal(std::uint64_t bits) {
  const auto divisor = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return divisor == 0 ? std::nullopt : std::optional(std::bit_cast<std::uint32_t>(1 / divisor));
}

Bits evaluate_native(Native function, const Operands& operands) {
  if (!std::ranges::all_of(operands, &Bits::is_exact)) return unknown_word;
  const auto word = static_cast<std::uint32_t>(operands[0].value);
  const auto whole = static_cast<std::int64_t>(operands[0].value);
  const auto real = [&](std::size_t at) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(operands[at].value));
  };
  switch (function) {
    case Native::count_ones: return Bits::exactly(std::popcount(word));
    case Native::highest_one: return Bits::exactly(static_cast<std::uint32_t>(31 - std::countl_zero(word)));
    case Native::reverse: {
      std::uint32_t reversed = 0;
      for (int bit = 0; bit < 32; ++bit) reversed |= (word >> bit & 1) << (31 - bit);
      return Bits::exactly(reversed);
    }
    case Native::to_float: return float_bits(static_cast<float>(whole));
    case Native::to_float_upwards: {
      const auto nearest = static_cast<float>(whole);
      const bool is_below = static_cast<long double>(nearest) < static_cast<long double>(whole);
      return float_bits(is_below ? std::nextafter(nearest, std::numeric_limits<float>::infinity()) : nearest);
    }
    default: return evaluate_float(function, real(0), real(1), real(2));
  }
}

}  // namespace warpsight::dataflow
