#pragma once

// What the device patch, the library in the job and warpsight share.

#include <cstdint>

#ifdef __CUDACC__
#define WARPSIGHT_BOTH __host__ __device__ __forceinline__
#else
#define WARPSIGHT_BOTH inline
#endif

namespace warpsight::tool {

// NOLINTBEGIN(modernize-avoid-c-arrays): device code can't call the members of std::array.

enum Space : std::uint32_t { global_space, shared_space, parameter_space, constant_space };

// What one 32-bit word of a store may hold. A verdict has a nibble of these for each of the four words.
enum WordType : std::uint32_t { float_word = 1, half_word = 2, bfloat_word = 4, double_word = 8, any_word = 15 };

// Whose turn it is at the mailbox.
enum Turn : std::uint32_t { idle, store_posted, verdict_posted, read_posted, read_done };

constexpr std::uint32_t read_limit = 1 << 16;

// Pinned host memory, through which one GPU thread at a time talks to the library's service thread.
struct Mailbox {
  std::uint32_t turn, verdict;
  std::uint64_t pc, address;
  std::uint32_t serial, space, size;
  std::uint32_t block[3], thread[3], value[4];
  std::uint64_t read_address;
  std::uint32_t read_space, read_size;
  alignas(16) std::uint32_t data[read_limit / 4];
};

// A store of an infinity's or a NaN's bits.
struct alignas(16) SpecialStore {
  std::uint64_t address;
  std::uint32_t serial;
  std::uint32_t pc;  // Its low half.
};

constexpr std::uint32_t verdict_slots = 1 << 18;
constexpr std::uint32_t staged_slots = 64;
constexpr std::uint32_t special_slots = 1 << 20;

// Device memory, one for each context.
struct DeviceState {
  Mailbox* mailbox;
  std::uint32_t lock;
  // Infinities that were put in shared memory for a bulk copy: halves, and those of the wider types. Each launch has
  // the slot of its serial number, so that the held one doesn't hide those before it.
  SpecialStore staged[2][staged_slots];
  std::uint64_t verdicts[verdict_slots];
  SpecialStore specials[special_slots];  // The latest to each 16 bytes of global memory.
};

// NOLINTEND(modernize-avoid-c-arrays)

WARPSIGHT_BOTH std::uint32_t special_slot(std::uint64_t address) {
  return (static_cast<std::uint32_t>(address >> 4) + static_cast<std::uint32_t>(address >> 24) * 0x9e377) %
         special_slots;
}

// A callback gets one pointer-sized argument of ours. It holds the state's aligned address and the launch's serial
// number, which saves a copy to the device before every launch. The generation changes when code is unloaded.
constexpr unsigned state_alignment_bits = 21;
constexpr std::uint32_t serial_mask = (1U << 27) - 1;
constexpr std::uint64_t holds_stores = 1U << 27;

WARPSIGHT_BOTH std::uint64_t pack(std::uint64_t state, std::uint32_t generation, std::uint32_t serial) {
  return (state >> state_alignment_bits) << 36 | std::uint64_t{generation & 0xff} << 28 | (serial & serial_mask);
}
WARPSIGHT_BOTH DeviceState* state_of(std::uint64_t packed) {
  return reinterpret_cast<DeviceState*>(packed >> 36 << state_alignment_bits);  // NOLINT(performance-no-int-to-ptr)
}
WARPSIGHT_BOTH std::uint32_t generation_of(std::uint64_t packed) { return (packed >> 28) & 0xff; }
WARPSIGHT_BOTH std::uint32_t serial_of(std::uint64_t packed) { return packed & serial_mask; }

// Not 0 if either half is 0x7c00 or more, as that of every infinity and NaN of every type is.
WARPSIGHT_BOTH std::uint32_t large_halves(std::uint32_t word) {
  return ((word & 0x7fff7fff) + 0x04000400) & 0x80008000;
}

// The NaNs that GPUs and host libraries write in half or bfloat16. Other payloads turn up by chance in the low bits of
// three floats in a hundred, and the first arithmetic on one makes it 0x7fff.
WARPSIGHT_BOTH bool is_usual_short_nan(std::uint32_t bits) {
  bits &= 0x7fff;
  return bits == 0x7fff || bits == 0x7e00 || bits == 0x7fc0;
}

WARPSIGHT_BOTH bool may_be_nan(std::uint32_t word) {
  return (word & 0x7fffffff) > 0x7f800000 || is_usual_short_nan(word) || is_usual_short_nan(word >> 16);
}

WARPSIGHT_BOTH bool has_half(std::uint32_t word, std::uint32_t magnitude) {
  return (word & 0x7fff) == magnitude || (word >> 16 & 0x7fff) == magnitude;
}

WARPSIGHT_BOTH bool may_be_infinity(std::uint32_t word) {
  return has_half(word, 0x7c00) || has_half(word, 0x7f80) || (word & 0x7fffffff) == 0x7ff00000;
}

// Whether the word is a NaN, or holds one, in any of these types. A double's word is its upper one.
WARPSIGHT_BOTH bool is_nan_as(std::uint32_t types, std::uint32_t word) {
  const std::uint32_t magnitude = word & 0x7fffffff;
  const std::uint32_t larger_half = (word & 0x7fff) > magnitude >> 16 ? word & 0x7fff : magnitude >> 16;
  return ((types & float_word) != 0 && magnitude > 0x7f800000) || ((types & half_word) != 0 && larger_half > 0x7c00) ||
         ((types & bfloat_word) != 0 && larger_half > 0x7f80) || ((types & double_word) != 0 && magnitude > 0x7ff00000);
}

}  // namespace warpsight::tool
