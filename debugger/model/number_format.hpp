#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpsight {

// How to read raw bits.
struct NumberFormat {
  enum class Kind { hex, signed_integer, unsigned_integer, floating, bfloat, e4m3, e5m2 };
  Kind kind = Kind::hex;
  std::uint32_t size = 4;  // In bytes.

  bool is_real() const { return kind >= Kind::floating; }
  bool operator==(const NumberFormat&) const = default;
};

// hex, int, uint, float, half, bfloat16, double, long, short, char, byte, and i8…i64, u8…u64, x8…x64, f16…f64, bf16,
// the 8-bit floats e4m3 and e5m2, and numpy's and PyTorch's names: float32, uint8, float8_e4m3fn and so on.
std::optional<NumberFormat> parse_number_format(std::string_view name);
std::string name_of(NumberFormat format);

// The value of the low `format.size` bytes. A 64-bit integer may be rounded.
double to_double(std::uint64_t bits, NumberFormat format);
// The bits of the nearest number in a floating-point format.
std::uint64_t from_double(double value, NumberFormat format);

// The low `format.size` bytes.
std::string format_number(std::uint64_t bits, NumberFormat format);
// A 32-bit register. In a 16-bit format it holds two numbers, the low half first: "{1, 0.5}".
std::string format_register(std::uint32_t bits, NumberFormat format);
// The bits for what a user typed. Fails if it is no such number, or out of range.
std::uint64_t parse_number(std::string_view text, NumberFormat format);

}  // namespace warpsight
