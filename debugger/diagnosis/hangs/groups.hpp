#pragma once

#include <vector>

#include "debugger/diagnosis/hangs/census.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::hangs {

// The parties of one launch that wait at one site.
struct Group {
  const WaitSite* site = nullptr;
  std::vector<const Party*> parties;  // In the census's order.
  WaitGroup report;
};

struct Groups {
  std::vector<Group> all;
  std::vector<std::size_t> of_party;  // For each party of the census.
};

// With each report's state, launch, threads and exited threads. The rest costs more, and is left to the caller.
Groups group_parties(Snapshot& snapshot, const Census& census);

// Of a party, in its block.
std::vector<IndexRange> thread_ranges(const Party& party);

}  // namespace warpsight::hangs
