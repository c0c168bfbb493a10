#pragma once

// The question whether lanes that are now at one step have come there by way of an access at another.

#include <vector>

#include "debugger/dataflow/attempts.hpp"

namespace warpsight::dataflow {

struct Inquiry {
  const Program& program;
  StepId access_step = 0;
  std::size_t access = 0;
  StepId stop = 0;
  std::vector<StepId> not_passed;  // Sorted. Steps that can't have run since the access.
  LaneMask lanes;
};

// Adds an attempt for each lane that may have.
void inquire(const Inquiry& inquiry, WarpFacts& warp, Attempts& attempts);

// The lanes that could make the access at some time, for all that the kernel's parameters say, each with what all its
// addresses would have in common.
std::vector<Attempt> possible_attempts(const Inquiry& inquiry, WarpFacts& warp);

}  // namespace warpsight::dataflow
