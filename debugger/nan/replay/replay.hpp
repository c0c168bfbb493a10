#pragma once

// Runs one block of a launch again, on the host, up to the store at which one of its threads is being held.
//
// The thread is held before its store and later launches have not begun, so memory still has the kernel's inputs. What
// instructions compute comes from debugger/dataflow. This folder adds what the emulator of one thread has no use for:
// the warps of a block running together, tensor cores, copies, and the history of each infinity and NaN.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "debugger/nan/replay/provenance.hpp"

namespace warpsight::nan {

// 32 bits of a register or of memory. Each half has a tag, and a wider number's is that of the half with its exponent.
struct Cell {
  std::uint32_t bits = 0;
  std::array<Tag, 2> tags{};
  bool known = true;

  std::uint32_t half(std::size_t which) const { return bits >> (16 * which) & 0xffff; }
};

struct ReplayRequest {
  const sass::Symbol* kernel = nullptr;
  Extent threads;
  Extent cluster{1, 1, 1};
  BlockIndex block;
  ThreadIndex thread;
  CodePlace store;
  MemoryLocation location;
  std::uint32_t word = 0;  // Of what is stored: the one that holds the NaN's exponent.
  // Which half of that word is a NaN's, if any. A loop may store other numbers to the same place first.
  std::function<std::optional<std::size_t>(std::uint32_t bits)> nan_half;
  // Of global memory or a constant bank. It gives fewer bytes, or none, where the memory ends.
  std::function<std::string(MemoryLocation, std::uint32_t size)> read;
  std::set<Address> unreadable;  // Pairs of bytes in global memory.
  Duration limit{};
  // What the block's first atomic sum of integers returns, given the counter as it is now. Later ones are unknown.
  std::function<std::optional<std::uint32_t>(std::uint32_t counter)> first_ticket;
};

struct Replayed {
  std::vector<Event> events;  // By tag.
  Cell stored;                // The NaN, or else the last number that the thread stores there.
  std::vector<CodePlace> callers;
  // For a NaN in shared memory: where a bulk copy takes it. Empty if none does.
  std::optional<Address> copied_to;
  // Pairs of bytes that the block reads and then writes. The GPU may have changed these since it read them.
  std::set<Address> overwritten;
};

// Fails with the reason if the replay doesn't come to the same store.
Replayed replay(ModuleCode& code, const ReplayRequest& request);

}  // namespace warpsight::nan
