#pragma once

// What one thread waits for, from its registers and the memory that they point to.

#include "debugger/diagnosis/hangs/census.hpp"

namespace warpsight::hangs {

struct WaitDetails {
  std::optional<std::uint32_t> barrier;
  std::optional<std::uint32_t> barrier_threads;
  std::optional<PolledWord> polled;
  std::optional<MbarrierState> mbarrier;
  std::optional<std::uint32_t> awaited_phase;
};

WaitDetails details_of(Snapshot& snapshot, CodeMap& code, const LaneGroup& lane_group, LaneId lane);

}  // namespace warpsight::hangs
