#pragma once

// Finds out whether lanes that are now at one step came there by way of an access at another, and with which addresses.

#include <vector>

#include "debugger/dataflow/access_tracer.hpp"

namespace warpsight::dataflow {

struct AccessQuery {
  const Program& program;
  StepId access_step = 0;
  std::size_t access = 0;
  StepId stop = 0;
  std::vector<StepId> not_passed;  // Sorted. Steps that can't have run since the access.
  LaneMask lanes;
};

// Adds an entry to the trace for each lane that may have made the access.
void solve_access(const AccessQuery& query, WarpFacts& warp, AccessTrace& trace);

// The lanes that could make the access at some time, judging by the kernel's parameters alone. Each comes with the bits
// that all its addresses would have in common.
std::vector<LaneAccess> possible_accesses(const AccessQuery& query, WarpFacts& warp);

}  // namespace warpsight::dataflow
