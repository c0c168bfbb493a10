#pragma once

// A warp doesn't wait for a store, so in a loop it may be hundreds of turns past the bad one when it stops, and no
// register holds the address. This runs each lane again from the kernel's start, as far as its values can be known.

#include <functional>
#include <vector>

#include "debugger/dataflow/access_tracer.hpp"

namespace warpsight::dataflow {

struct Replay {
  const Program& program;
  Address pc = 0;
  std::size_t access = 0;
  const std::function<bool(Address)>& is_bad;
  std::vector<std::pair<LaneId, StepId>> stops;
};

// The lanes that are the first to use a bad address. Each must then go on to stop where it did, with its registers.
std::vector<LaneAccess> first_bad_accesses(const Replay& replay, WarpFacts& warp);

}  // namespace warpsight::dataflow
