#include "debugger/diagnosis/faults/bit_patterns.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/text.hpp"

namespace warpsight::faults {
namespace {

template <class Real>
bool has_ordinary_size(Real value) {
  return std::abs(value) >= Real(0x1p-14) && std::abs(value) < Real(0x1p14);
}

// The shortest text that reads back as the value.
template <class Real>
std::string real_text(Real value) {
  const auto text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

template <class Real>
bool is_round(Real value) {
  constexpr std::size_t most_digits = 4;
  auto digits = real_text(std::abs(value));
  digits = digits.substr(0, digits.find('e'));
  std::erase(digits, '.');
  return has_ordinary_size(value) && digits.find_last_not_of('0') - digits.find_first_not_of('0') < most_digits;
}

bool is_text(std::uint64_t bits, std::uint32_t bytes) {
  for (; bytes > 0; --bytes, bits >>= 8) {
    if ((bits & 0xff) < ' ' || (bits & 0xff) > '~') return false;
  }
  return true;
}

template <class Test>
std::optional<std::string> as_floats(std::uint64_t bits, std::uint32_t bytes, Test passes) {
  const auto low = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const auto high = std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32));
  const auto wide = std::bit_cast<double>(bits);
  if (bytes < 4) return std::nullopt;
  if (bytes == 4) return passes(low) ? std::optional("the float " + real_text(low)) : std::nullopt;
  auto pair = fmt::format("two floats, {} and {}", real_text(low), real_text(high));
  auto single = "the double " + real_text(wide);
  if (is_round(low) && bits >> 32 == 0) return "the float " + real_text(low) + ", and a zero";
  if (is_round(low) && is_round(high)) return pair;
  // The float 1.0 after a zero is also the double 0.0078125.
  if (static_cast<std::uint32_t>(bits) == 0 && is_round(high) && !is_round(wide)) return pair;
  if (is_round(wide)) return single;
  if (passes(low) && passes(high)) return pair;
  return passes(wide) ? std::optional(single) : std::nullopt;
}

}  // namespace

std::optional<std::string> as_float_data(std::uint64_t bits, std::uint32_t bytes) {
  if (bytes == 8 && is_text(bits, bytes)) return std::nullopt;
  // A fill of one byte, as memset leaves.
  if (bytes == 8 && std::rotl(bits, 8) == bits) return std::nullopt;
  return as_floats(bits, bytes, [](auto value) { return has_ordinary_size(value); });
}

std::optional<std::string> as_round_floats(std::uint64_t bits, std::uint32_t bytes) {
  const auto size = magnitude(static_cast<std::uint64_t>(sign_extended(bits, static_cast<int>(8 * bytes))));
  if (std::has_single_bit(size) || size % 10'000 == 0) return std::nullopt;
  return as_floats(bits, bytes, [](auto value) { return is_round(value); });
}

// x86-64 Linux starts the stack within 16 GiB of the top, and all mappings below that. With randomisation off, as under
// a debugger, the mappings start 128 MiB below the top. A position-independent program and its heap start at two thirds
// of the address space, plus 16 TiB at most.
std::optional<std::string> host_region_of(Address address, Address mapped) {
  constexpr Address top = Address{1} << 47;
  constexpr Address lowest_random_stack = top - (Address{16} << 30);
  constexpr Address lowest_fixed_stack = top - (Address{128} << 20);
  constexpr Address program_start = 0x555555554000;
  constexpr Address program_end = program_start + (Address{17} << 40);
  constexpr Address lowest_mapping = 0x6f0000000000;
  // The driver reserves tens of GiB at a time, so its mappings may lie this far below the first.
  constexpr Address reach = Address{16} << 30;
  if (mapped < lowest_mapping || mapped >= top || address >= top) return std::nullopt;
  // A mapping of the driver's starts at a round address, and a variable on the stack seldom does.
  const bool is_stack = address >= lowest_fixed_stack ||
                        (address >= lowest_random_stack && (mapped < lowest_random_stack - reach ||
                                                            (mapped < lowest_random_stack && address % 256 != 0)));
  if (is_stack) return "the host's stack";
  if (address >= program_start && address < program_end) return "the host's heap or static data";
  return std::nullopt;
}

}  // namespace warpsight::faults
