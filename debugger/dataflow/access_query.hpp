#pragma once

// The question whether lanes that are now at one step have come there by way of an access at another.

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

// Adds an executed for each lane that may have.
void solve_access(const AccessQuery& query, WarpFacts& warp, AccessTrace& trace);

// The lanes that could make the access at some time, for all that the kernel's parameters say, each with what all its
// addresses would have in common.
std::vector<LaneAccess> possible_accesses(const AccessQuery& query, WarpFacts& warp);

}  // namespace warpsight::dataflow
