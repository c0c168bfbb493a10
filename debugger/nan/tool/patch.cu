// The functions that the Sanitizer API calls on the GPU before each memory access.
//
// A stored value has no type, so the first time that an instruction stores bits that could be a NaN, its thread waits
// for a verdict from warpsight. While it waits, later launches don't start, the kernel's inputs stay as they were, and
// the thread itself serves warpsight's reads of them.

#include <sanitizer_patching.h>

#include "shared_state.hpp"

using namespace warpsight::tool;
using std::uint32_t;
using std::uint64_t;

namespace {

struct Store {
  uint64_t packed, pc, address;
  uint32_t size, space;
  const void* data;

  __device__ __forceinline__ uint32_t words() const { return (size + 3) / 4; }
  __device__ __forceinline__ uint32_t word(uint32_t at) const {
    return size == 2 ? *static_cast<const uint16_t*>(data) : static_cast<const uint32_t*>(data)[at];
  }
};

__device__ __forceinline__ uint32_t read_word(uint32_t space, uint64_t address) {
  uint32_t word;
  const auto offset = static_cast<uint32_t>(address);
  if (space == global_space) {
    asm volatile("ld.volatile.global.u32 %0, [%1];" : "=r"(word) : "l"(address));
  } else if (space == parameter_space) {
    asm volatile("ld.param::entry.u32 %0, [%1];" : "=r"(word) : "r"(offset));
  } else {
    asm volatile("ld.const.u32 %0, [%1];" : "=r"(word) : "r"(offset));
  }
  return word;
}

__device__ __forceinline__ void serve_read(volatile Mailbox* box) {
  const uint64_t address = box->read_address;
  const uint32_t space = box->read_space, size = box->read_size;
#pragma unroll 1
  for (uint32_t done = 0; done < size; done += 4) const_cast<uint32_t*>(box->data)[done / 4] = read_word(space, address + done);
}

// Tells the host of a store, and serves its reads until it gives a verdict. The caller holds the lock.
__device__ __forceinline__ uint32_t ask(const Store& store) {
  volatile Mailbox* box = state_of(store.packed)->mailbox;
  box->pc = store.pc;
  box->address = store.address;
  box->serial = serial_of(store.packed);
  box->space = store.space;
  box->size = store.size;
  box->block[0] = blockIdx.x, box->block[1] = blockIdx.y, box->block[2] = blockIdx.z;
  box->thread[0] = threadIdx.x, box->thread[1] = threadIdx.y, box->thread[2] = threadIdx.z;
#pragma unroll 1
  for (uint32_t at = 0; at < 4; ++at) box->value[at] = at < store.words() ? store.word(at) : 0;
  __threadfence_system();
  box->turn = store_posted;
  for (uint32_t turn; (turn = box->turn) != verdict_posted;) {
    if (turn != read_posted) continue;
    __threadfence_system();
    serve_read(box);
    __threadfence_system();
    box->turn = read_done;
  }
  __threadfence_system();
  return box->verdict;
}

__device__ __forceinline__ bool try_lock(DeviceState* state) {
  if (*static_cast<volatile uint32_t*>(&state->lock) == 0 && atomicCAS(&state->lock, 0, 1) == 0) return true;
  __nanosleep(50000);
  return false;
}

__device__ __forceinline__ void unlock(DeviceState* state) {
  __threadfence();
  atomicExch(&state->lock, 0);
}

__device__ __forceinline__ void remember(const Store& store, uint32_t word) {
  DeviceState* state = state_of(store.packed);
  SpecialStore& slot =
      store.space == shared_space ? state->staged[has_half(word, 0x7c00) ? 0 : 1][serial_of(store.packed) % staged_slots] : state->specials[special_slot(store.address)];
  slot = {store.address, serial_of(store.packed), static_cast<uint32_t>(store.pc)};
}

// Returns once a verdict on the instruction says that this word of it is no NaN.
__device__ __forceinline__ void clear_with_host(const Store& store, uint32_t at) {
  DeviceState* state = state_of(store.packed);
  volatile uint64_t* slot = &state->verdicts[(store.pc >> 4) % verdict_slots];
  const uint64_t tag = (store.pc >> 22) << 9 | generation_of(store.packed) << 1 | 1;
  for (;;) {
    const uint64_t entry = *slot;
    if (entry >> 16 == tag && !is_nan_as(static_cast<uint32_t>(entry) >> (4 * at), store.word(at))) return;
    if (!try_lock(state)) continue;
    if (*slot == entry) *slot = tag << 16 | ask(store);
    unlock(state);
  }
}

// It is not inlined, since its registers would be saved at every access.
template <Space space>
__device__ __noinline__ SanitizerPatchResult examine(uint64_t packed, uint64_t pc, uint64_t address, uint32_t size, const void* data) {
  const Store store{packed, pc, address, size, space, data};
#pragma unroll 1
  for (uint32_t at = 0; at < store.words(); ++at) {
    const uint32_t word = store.word(at);
    const bool suspect = may_be_nan(word);
    if (suspect && (packed & holds_stores) != 0) clear_with_host(store, at);
    if (may_be_infinity(word) || (suspect && space == global_space)) remember(store, word);
  }
  return SANITIZER_PATCH_SUCCESS;
}

// Whether the store has bits that could be an infinity's or a NaN's.
__device__ __forceinline__ bool is_large(uint32_t size, const void* data) {
  if (size == 1) return false;
  const auto* words = static_cast<const uint32_t*>(data);
  uint32_t large = large_halves(size == 2 ? *static_cast<const uint16_t*>(data) : words[0]);
  if (size > 4) large |= large_halves(words[1]);
  if (size > 8) large |= large_halves(words[2]) | large_halves(words[3]);
  return large != 0;
}

template <Space space>
__device__ __forceinline__ SanitizerPatchResult check(void* packed, uint64_t pc, uint64_t address, uint32_t size, uint32_t flags, const void* data) {
  if ((flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE) == 0 || packed == nullptr || data == nullptr) return SANITIZER_PATCH_SUCCESS;
  // trampolines.cpp passes an address in local memory.
  if (uint64_t(data) >> 32 == 0) data = __cvta_local_to_generic(uint64_t(data));
  return is_large(size, data) ? examine<space>(uint64_t(packed), pc, address, size, data) : SANITIZER_PATCH_SUCCESS;
}

}  // namespace

#define CALLBACK extern "C" __device__ __noinline__ SanitizerPatchResult

CALLBACK nan_global(void* packed, uint64_t pc, void* address, uint32_t size, uint32_t flags, const void* data) {
  return check<global_space>(packed, pc, uint64_t(address), size, flags, data);
}

CALLBACK nan_shared(void* packed, uint64_t pc, void* address, uint32_t size, uint32_t flags, const void* data) {
  return check<shared_space>(packed, pc, uint64_t(address), size, flags, data);
}

CALLBACK nan_matrix(void* packed, uint64_t pc, uint32_t address, uint32_t, uint32_t flags, uint32_t count, const void* data) {
  return check<shared_space>(packed, pc, address, count * 4, flags, data);
}
