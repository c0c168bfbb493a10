#pragma once

// What a number's bits suggest it really is. Any bits are some float, so each test says how seldom others pass it.

#include <cstdint>
#include <optional>
#include <string>

#include "debugger/model/coordinates.hpp"

namespace warpsight::faults {

constexpr std::int64_t sign_extended(std::uint64_t value, int bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}
// Of a number in two's complement.
constexpr std::uint64_t magnitude(std::uint64_t value) { return value >> 63 != 0 ? 0 - value : value; }

// Whether a process on 64-bit Linux could have this address, leaving out the low ones that the driver never hands out.
constexpr bool is_in_user_space(Address address) { return address >> 32 != 0 && address >> 48 == 0; }
// Where mmap and cudaMalloc put memory. cuMemAddressReserve puts it lower, and a dump has none of that memory.
constexpr bool is_high_mapping(Address address) { return address >> 40 != 0 && address >> 48 == 0; }

// glibc maps a large block by itself, and puts its header first.
constexpr bool is_large_malloc_block(Address address) { return is_high_mapping(address) && address % 4096 == 16; }

// "the float 1.0", "the double 2.5" or "two floats, 1.0 and 0.5", of a size that data has. One random word in nine
// passes, and one random pair in forty.
std::optional<std::string> as_float_data(std::uint64_t bits, std::uint32_t bytes);
// The same, for values that a person would write: 1.0, 0.1, 37.5. Fewer than one random word in 10,000 passes, and no
// power of two or round decimal number does.
std::optional<std::string> as_round_floats(std::uint64_t bits, std::uint32_t bytes);

// "the host's stack" or "the host's heap or static data", where Linux puts nothing else. `mapped` is any address that
// the driver has mapped, and shows where this process's mappings are.
std::optional<std::string> host_region_of(Address address, Address mapped);

}  // namespace warpsight::faults
