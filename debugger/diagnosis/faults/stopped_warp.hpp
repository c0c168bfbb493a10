#pragma once

// What all kinds of stop share: the warp in question, and the parts of a report that say where and who.

#include <string>
#include <vector>

#include "debugger/dataflow/warp_facts.hpp"
#include "debugger/model/report.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight::faults {

struct StoppedWarp {
  dataflow::WarpFacts& facts;
  sass::Disassembler& disassembler;

  const Warp& warp() const { return facts.warp(); }
  // Null if there is no code there.
  std::shared_ptr<const sass::Function> function_at(Address pc) const;
  ThreadPlace place_of(LaneId lane) const;

  // Fills in the launch, the frames and the instruction, and says what is missing for them.
  void locate(Report& report, Address pc, const std::vector<Address>& return_addresses) const;
  Culprit culprit(LaneMask guilty, Certainty certainty, std::string reason) const;
  // One of these lanes, which is a name only if there is just one.
  Culprit one_of(LaneMask lanes, std::string reason) const;
};

// "block (5,0,0) thread (41,0,0)", with " and 2 other threads", or "one of 32 threads of block (5,0,0)".
std::string describe_culprit(const Culprit& culprit);

// Adds the threads of other warps, which are known to be guilty in the same way. The lowest comes first.
void add_guilty(Culprit& culprit, const std::vector<GuiltyThread>& threads);

}  // namespace warpsight::faults
