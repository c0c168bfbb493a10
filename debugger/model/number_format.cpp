#include "debugger/model/number_format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

using enum NumberFormat::Kind;

// The first name of a format is the one that we print.
constexpr auto format_names = std::to_array<std::pair<std::string_view, NumberFormat>>({
    {"hex", {hex, 4}},
    {"int", {signed_integer, 4}},
    {"uint", {unsigned_integer, 4}},
    {"float", {floating, 4}},
    {"half", {floating, 2}},
    {"bfloat16", {bfloat, 2}},
    {"double", {floating, 8}},
    {"long", {signed_integer, 8}},
    {"short", {signed_integer, 2}},
    {"char", {signed_integer, 1}},
    {"byte", {hex, 1}},
    {"i8", {signed_integer, 1}},
    {"i16", {signed_integer, 2}},
    {"i32", {signed_integer, 4}},
    {"i64", {signed_integer, 8}},
    {"u8", {unsigned_integer, 1}},
    {"u16", {unsigned_integer, 2}},
    {"u32", {unsigned_integer, 4}},
    {"u64", {unsigned_integer, 8}},
    {"x8", {hex, 1}},
    {"x16", {hex, 2}},
    {"x32", {hex, 4}},
    {"x64", {hex, 8}},
    {"f16", {floating, 2}},
    {"f32", {floating, 4}},
    {"f64", {floating, 8}},
    {"bf16", {bfloat, 2}},
    {"e4m3", {e4m3, 1}},
    {"e5m2", {e5m2, 1}},
    {"float8_e4m3fn", {e4m3, 1}},
    {"float8_e5m2", {e5m2, 1}},
    {"bool", {unsigned_integer, 1}},
    {"float16", {floating, 2}},
    {"float32", {floating, 4}},
    {"float64", {floating, 8}},
    {"int8", {signed_integer, 1}},
    {"int16", {signed_integer, 2}},
    {"int32", {signed_integer, 4}},
    {"int64", {signed_integer, 8}},
    {"uint8", {unsigned_integer, 1}},
    {"uint16", {unsigned_integer, 2}},
    {"uint32", {unsigned_integer, 4}},
    {"uint64", {unsigned_integer, 8}},
});

// A float of 8 or 16 bits.
struct SmallFloat {
  int bit_count;
  int fraction_bits;
  bool has_infinity = true;  // e4m3 uses the highest exponent for numbers, and has just one NaN of each sign.

  std::uint32_t sign_bit() const { return 1U << (bit_count - 1); }
  std::uint32_t nan() const { return sign_bit() - 1; }
  int bias() const { return (1 << (bit_count - 2 - fraction_bits)) - 1; }
  // The least magnitude that is no finite number.
  std::uint32_t overflow() const { return has_infinity ? nan() >> fraction_bits << fraction_bits : nan(); }

  double decode(std::uint64_t bits) const {
    const auto magnitude = static_cast<std::uint32_t>(bits & nan());
    const int exponent = static_cast<int>(magnitude >> fraction_bits);
    const auto fraction = magnitude & ((1U << fraction_bits) - 1);
    double value =
        std::ldexp(fraction + (exponent > 0 ? 1U << fraction_bits : 0), std::max(exponent, 1) - bias() - fraction_bits);
    if (magnitude >= overflow()) value = fraction != 0 ? NAN : INFINITY;
    return (bits & sign_bit()) != 0 ? -value : value;
  }

  // To the nearest, ties to even.
  std::uint32_t encode(double value) const {
    const std::uint32_t sign = std::signbit(value) ? sign_bit() : 0;
    if (std::isnan(value)) return sign | nan();
    if (std::isinf(value)) return sign | overflow();
    const int exponent = std::max(value == 0 ? -bias() : std::ilogb(value), 1 - bias());
    const auto units =
        static_cast<std::uint32_t>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
    return sign | std::min(((exponent + bias() - 1) << fraction_bits) + units, overflow());
  }

  // With the fewest digits that read back as the same bits.
  std::string text(std::uint64_t bits) const {
    const double value = decode(bits);
    for (int digits = 1; std::isfinite(value) && value != std::floor(value); ++digits) {
      const auto rounded = fmt::format("{:.{}g}", value, digits);
      if (const double read_back = std::strtod(rounded.c_str(), nullptr); encode(read_back) == bits)
        return fmt::format("{}", read_back);
    }
    return fmt::format("{:g}", value);
  }
};

SmallFloat small_float(NumberFormat format) {
  if (format.size == 1) return format.kind == e4m3 ? SmallFloat{8, 3, false} : SmallFloat{8, 2};
  return {16, format.kind == bfloat ? 7 : 10};
}

std::uint64_t mask_of(NumberFormat format) { return ~std::uint64_t{0} >> (64 - 8 * format.size); }

std::optional<std::uint64_t> parse_real(std::string_view text, NumberFormat format) {
  double value = 0;
  const auto parsed = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  if (parsed.ec != std::errc() || parsed.ptr != std::to_address(text.end())) return std::nullopt;
  const auto bits = from_double(value, format);
  return std::isfinite(value) && !std::isfinite(to_double(bits, format)) ? std::nullopt : std::optional(bits);
}

}  // namespace

std::optional<NumberFormat> parse_number_format(std::string_view name) {
  for (const auto& [known, format] : format_names) {
    if (known == name) return format;
  }
  return std::nullopt;
}

std::string name_of(NumberFormat format) {
  for (const auto& [name, known] : format_names) {
    if (known == format) return std::string(name);
  }
  return "hex";
}

double to_double(std::uint64_t bits, NumberFormat format) {
  const int spare = 64 - 8 * static_cast<int>(format.size);
  if (format.kind == signed_integer) return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
  if (!format.is_real()) return static_cast<double>(bits & mask_of(format));
  if (format.size == 8) return std::bit_cast<double>(bits);
  if (format.size == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (format.kind == bfloat) return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
  return small_float(format).decode(bits);
}

std::uint64_t from_double(double value, NumberFormat format) {
  if (format.size == 8) return std::bit_cast<std::uint64_t>(value);
  return format.size == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : small_float(format).encode(value);
}

std::string format_number(std::uint64_t bits, NumberFormat format) {
  bits &= mask_of(format);
  const int spare = 64 - 8 * static_cast<int>(format.size);
  if (format.kind == hex) return fmt::format("0x{:0{}x}", bits, 2 * format.size);
  if (format.kind == unsigned_integer) return std::to_string(bits);
  if (format.kind == signed_integer) return std::to_string(static_cast<std::int64_t>(bits << spare) >> spare);
  if (format.size == 8) return fmt::format("{}", std::bit_cast<double>(bits));
  if (format.size == 4) return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return small_float(format).text(bits);
}

std::string format_register(std::uint32_t bits, NumberFormat format) {
  if (format.size >= 4) return format_number(bits, {format.kind, 4});
  std::vector<std::string> parts;
  for (std::uint32_t shift = 0; shift < 32; shift += 8 * format.size)
    parts.push_back(format_number(bits >> shift, format));
  return "{" + join(parts, ", ") + "}";
}

std::uint64_t parse_number(std::string_view text, NumberFormat format) {
  text = trim(text);
  std::optional<std::uint64_t> bits;
  if (format.is_real() && !text.starts_with("0x")) {
    bits = parse_real(text, format);
  } else if (const auto positive = parse_unsigned(text)) {
    if (*positive <= mask_of(format)) bits = positive;
  } else if (const auto negative = parse_signed(text);
             negative && -(*negative + 1) <= static_cast<std::int64_t>(mask_of(format) >> 1)) {
    bits = static_cast<std::uint64_t>(*negative) & mask_of(format);
  }
  if (!bits) fail("'{}' is not a number that fits in {}.", text, name_of(format));
  return *bits;
}

}  // namespace warpsight
