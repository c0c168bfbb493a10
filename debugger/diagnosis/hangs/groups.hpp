#pragma once

#include <vector>

#include "debugger/diagnosis/hangs/census.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::hangs {

// The lane_groups of one launch that wait at one site.
struct Group {
  const WaitSite* site = nullptr;
  std::vector<const LaneGroup*> lane_groups;  // In the census's order.
  WaitGroup report;
};

struct Groups {
  std::vector<Group> all;
  std::vector<std::size_t> of_lane_group;  // For each lane_group of the census.
};

// With each report's state, launch, threads and exited threads. The rest costs more, and is left to the caller.
Groups group_by_wait_site(Snapshot& snapshot, const Census& census);

// Of a lane_group, in its block.
std::vector<IndexRange> thread_ranges(const LaneGroup& lane_group);

}  // namespace warpsight::hangs
