#pragma once

// A warp doesn't wait for a store, so in a loop it may be hundreds of iterations past the bad one when it stops, and no
// register holds the address. The replay emulates each lane from the kernel's start, as far as its path can be known.

#include <optional>
#include <utility>
#include <vector>

#include "debugger/dataflow/program.hpp"
#include "debugger/dataflow/warp_facts.hpp"

namespace warpsight::dataflow {

struct ReplayRequest {
  const Program& program;
  Address pc = 0;  // Of the instruction in question.
  std::size_t access = 0;
  std::vector<std::pair<LaneId, std::optional<StepId>>> stops;  // Where each lane is now, if that is in the program.
};

struct ReplayedAccess {
  Address address = 0;
  bool used_memory = false;
  const std::vector<Address>* return_addresses = nullptr;  // Owned by the Program.
};

struct LaneReplay {
  LaneId lane{};
  std::vector<ReplayedAccess> accesses;  // The lane certainly made these, in this order.
  bool is_complete = false;              // It made no others.
};

// One for each of the stops, or none if the lanes have run for too long.
std::vector<LaneReplay> replay_lanes(const ReplayRequest& request, WarpFacts& warp);

}  // namespace warpsight::dataflow
