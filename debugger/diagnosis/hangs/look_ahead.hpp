#pragma once

// Runs a stopped thread on, on paper. A polling load often overwrites its own address, but the thread is about to
// compute that address again, so the simplest way to learn it is to let it.

#include <functional>
#include <map>
#include <vector>

#include "debugger/dataflow/warp_facts.hpp"
#include "debugger/diagnosis/hangs/wait_site.hpp"

namespace warpsight::hangs {

// One thread's registers and stores, over those of the stop.
class PaperThread {
 public:
  PaperThread(dataflow::WarpFacts& warp, LaneId lane);

  // Of an immediate or a register.
  std::optional<std::uint32_t> value_of(const sass::Operand& operand) const;
  // That the instruction would use now, in its own space.
  std::optional<MemoryLocation> location_of(const sass::Instruction& instruction) const;
  void forget(sass::Register reg);
  // Gives whether a branch is taken.
  dataflow::Bits run(const dataflow::Effect& effect);

 private:
  std::vector<dataflow::Bits> evaluate(const dataflow::Terms& terms) const;

  dataflow::Bits load(dataflow::LoadKind kind, dataflow::Bits address) const;

  dataflow::WarpFacts* warp_;
  LaneId lane_;
  std::vector<dataflow::Bits> variables_;
  std::map<std::pair<MemorySpace, Address>, dataflow::Bits> words_;
};

// Shows `arrive` each instruction before it runs, until that returns true. Goes both ways where a condition isn't
// known, and never out of the site's loop.
void look_ahead(CodeMap& code, PaperThread thread, Address pc, std::vector<Address> returns, const WaitSite& site,
                const std::function<bool(CodePoint, const PaperThread&)>& arrive);

}  // namespace warpsight::hangs
