#pragma once

// Which lanes of a warp are guilty of a bad access. Naming an innocent one is worse than naming none.

#include <string>
#include <vector>

#include "debugger/dataflow/access_tracer.hpp"
#include "debugger/diagnosis/faults/address_check.hpp"
#include "debugger/diagnosis/faults/pointers.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::faults {

struct Blame {
  sass::Access access;  // With the space of the guilty address, where that is known.
  std::vector<dataflow::LaneAccess>
      guilty;  // One for each lane, in order. What isn't known of the address is left open.
  std::vector<dataflow::LaneAccess> others;  // Of the lanes that took part.
  LaneMask candidates;
  Certainty certainty = Certainty::unknown;
  Violation violation = Violation::none;
  std::string reason;
  std::vector<Pointer> pointers;
  bool overflowed_stack = false;
  bool ran_on = false;  // The warp has been round the instruction again since.
  LaneMask unexplained;
};

// The instruction at the fault's PC must access memory.
Blame assign_blame(dataflow::WarpFacts& warp, sass::Disassembler& disassembler,
                   const std::shared_ptr<const sass::Function>& function, const Fault& fault);

}  // namespace warpsight::faults
