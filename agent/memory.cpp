#include "agent/allocations.hpp"
#include "agent/handlers.hpp"
#include "agent/store.hpp"
#include "agent/streams.hpp"
#include "agent/tensor_bounds.hpp"

namespace warpsight::agent {
namespace {

// Passes the call on, and if it succeeds calls `note` with its stacks, under the lock.
template <class Note>
int record_memory_call(Intercepted& call, Purpose purpose, Note note) {
  const auto destination = destination_of(call);
  CallRecord record(call);
  Stacks stacks{};
  {
    const Lock lock;
    stacks = call.stacks(purpose);
    record.begin(stacks, stream_number(destination), context_number(destination.context));
  }
  const int result = call.pass_on();
  const Lock lock;
  if (result == success) note(stacks, destination);
  return record.end(result);
}

}  // namespace

int on_allocate(Intercepted& call) {
  const int result = record_memory_call(call, Purpose::other, [&](Stacks stacks, const Destination&) {
    record_allocation(AllocationKind::driver, load<Word>(call[0]), call[1], stacks);
  });
  if (result == success) on_segment_allocated(load<Word>(call[0]), call[1]);
  return result;
}

// cuMemAllocPitch(address, pitch, width, height, element_bytes)
int on_allocate_pitched(Intercepted& call) {
  return record_memory_call(call, Purpose::other, [&](Stacks stacks, const Destination&) {
    record_allocation(AllocationKind::driver, load<Word>(call[0]), load<Word>(call[1]) * call[3], stacks);
  });
}

int on_free(Intercepted& call) {
  before_segment_is_freed(call[0]);
  // Another thread may be given the address as soon as the driver has it back, before this call has returned.
  const auto start = std::atomic_ref(history().header.time).load(std::memory_order_relaxed);
  return record_memory_call(call, Purpose::free, [&](Stacks stacks, const Destination& destination) {
    const auto* const allocation = find_allocation(AllocationKind::driver, call[0]);
    // A free in a capture takes place at each replay, after the nodes that use the memory.
    if (allocation == nullptr || allocation->allocated > start || destination.capture != 0) return;
    record_free(AllocationKind::driver, call[0], stacks, stream_number(destination));
  });
}

int on_map(Intercepted& call) {
  return record_memory_call(call, Purpose::other, [&](Stacks stacks, const Destination&) {
    record_allocation(AllocationKind::mapping, call[0], call[1], stacks);
  });
}

// One call may undo several mappings that adjoin.
int on_unmap(Intercepted& call) {
  return record_memory_call(call, Purpose::free, [&](Stacks stacks, const Destination&) {
    for (Word done = 0, bytes = 1; done < call[1] && bytes != 0; done += bytes) {
      bytes = record_free(AllocationKind::mapping, call[0] + done, stacks, no_stream);
    }
  });
}

// reportMemoryUsageToProfiler(address, bytes, total_allocated, total_reserved, device). A free has negative bytes.
int on_torch_block(Intercepted& call) {
  constexpr std::uint8_t cuda = 1;
  if (static_cast<std::uint8_t>(call[4]) == cuda) {
    const auto bytes = static_cast<std::int64_t>(call[1]);
    bytes > 0 ? on_block_allocated(call[0], bytes) : on_block_freed(call[0]);
    const Lock lock;
    // Blocks come and go twice as often as launches. Under Python, their native frames are not worth the time.
    const auto python = python_stack(bytes > 0 ? Purpose::other : Purpose::free);
    const Stacks stacks{python_layout() == nullptr ? call.native_frames() : 0, python.id};
    if (bytes > 0) {
      record_allocation(AllocationKind::block, call[0], bytes, stacks);
    } else {
      record_free(AllocationKind::block, call[0], stacks, no_stream);
    }
  }
  return call.pass_on();
}

}  // namespace warpsight::agent
