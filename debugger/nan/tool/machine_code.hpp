#pragma once

// The few instructions of sm_90 that the library reads and writes. The encodings are those that nvdisasm shows.

#include <cstdint>

namespace warpsight::tool {

struct Encoded {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  std::uint32_t opcode() const { return low & 0xfff; }
  // Of a store or an atomic.
  std::uint32_t data_register() const { return low >> 32 & 0xff; }
  // Of a plain store.
  std::uint32_t bytes() const { return (high >> 9 & 7) < 4 ? 1U << (high >> 10 & 1) : 1U << ((high >> 9 & 7) - 2); }
  // Of a jump.
  std::uint64_t target() const { return (low >> 16 & 0xff) << 2 | (low >> 34 | (high & 0x1ffff) << 30) << 10; }
};

constexpr std::uint32_t zero_register = 0xff;
constexpr std::uint32_t jump_opcode = 0x94a;

// Each instruction says when the next may issue, which scoreboards it waits for, and which one counts its own read or
// write of registers. These are cautious, as the hardware doesn't check.
namespace schedule {
constexpr std::uint64_t waits = std::uint64_t{0x3f} << 52;
constexpr std::uint64_t with(std::uint64_t cycles, std::uint64_t on_write = 7, std::uint64_t on_read = 7) {
  return cycles << 41 | on_write << 46 | on_read << 49;
}
}  // namespace schedule

constexpr std::uint64_t size_field(std::uint32_t bytes) {
  return std::uint64_t{bytes == 16 ? 6U : bytes == 8 ? 5U : 4U} << 9;
}

// NOP
constexpr Encoded idle_cycles() { return {0x7918, schedule::with(15)}; }
// MOV to, number
constexpr Encoded move_number(std::uint64_t to, std::uint64_t number) {
  return {0x7802 | to << 16 | number << 32, 0xf00 | schedule::with(2)};
}
// MOV to, RZ
constexpr Encoded clear(std::uint64_t to) { return {0xff00007202 | to << 16, 0xf00 | schedule::with(2)}; }
// STL [address], from
constexpr Encoded store_local(std::uint64_t address, std::uint64_t from, std::uint32_t bytes) {
  return {0xff007387 | from << 32 | address << 40,
          0x100000 | size_field(bytes) | schedule::with(4, 7, 0) | schedule::waits};
}
// LDL to, [address]
constexpr Encoded load_local(std::uint64_t to, std::uint64_t address, std::uint32_t bytes) {
  return {0xff007983 | to << 16 | address << 40, 0x100000 | size_field(bytes) | schedule::with(4, 0)};
}
// P2R to, PR, RZ, 0xff
constexpr Encoded save_predicates(std::uint64_t to) {
  return {0xffff007803 | to << 16, schedule::with(15) | schedule::waits};
}
// R2P PR, from
constexpr Encoded restore_predicates(std::uint64_t from) { return {0xff00007804 | from << 24, schedule::with(15)}; }
// LOP3.LUT to, from, mask, RZ, 0xc0, !PT
constexpr Encoded bit_and(std::uint64_t to, std::uint64_t from, std::uint64_t mask) {
  return {0x7812 | to << 16 | from << 24 | mask << 32, 0x078ec0ff | schedule::with(7)};
}
// ISETP.EQ.OR P0, PT, from, number, P0, or with !PT for the first of several.
constexpr Encoded or_equals(std::uint64_t from, std::uint64_t number, bool is_first) {
  return {0x780c | from << 24 | number << 32, (is_first ? 0x07f02670 : 0x00702670) | schedule::with(7)};
}
// VOTE.ANY P0, P0
constexpr Encoded vote_any() { return {0xff7806, 0x100 | schedule::with(15)}; }
// JMP target, or @P0 JMP target
constexpr Encoded jump(std::uint64_t target, bool if_first_predicate = false) {
  return {(if_first_predicate ? 0x094aU : 0x794aU) | (target >> 2 & 0xff) << 16 | target >> 10 << 34,
          0x03800000 | target >> 40 | schedule::with(5) | std::uint64_t{1} << 45};
}

}  // namespace warpsight::tool
