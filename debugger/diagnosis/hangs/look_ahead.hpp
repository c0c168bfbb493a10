#pragma once

// Emulates a stopped thread's next iteration. A polling load often overwrites its own address, but the thread is about
// to compute that address again, so the simplest way to learn it is to run on.

#include <functional>
#include <vector>

#include "debugger/dataflow/emulator.hpp"
#include "debugger/diagnosis/hangs/wait_site.hpp"

namespace warpsight::hangs {

// A lane's registers and memory at the stop.
class StoppedLane : public dataflow::LaneEnvironment {
 public:
  // It asks for one lane's registers, where WarpFacts would fetch those of all 32.
  StoppedLane(dataflow::WarpFacts& warp, LaneId lane)
      : LaneEnvironment(warp, lane), registers_(warp.snapshot().lane_registers(warp.warp(), lane)) {}

  std::optional<std::uint32_t> initial_value(dataflow::Variable variable) override {
    return dataflow::value_in(registers_, lane_, variable);
  }
  std::optional<std::uint64_t> read(MemoryLocation location, dataflow::LoadKind kind) override {
    return warp_.memory(lane_, location, kind.bytes);
  }

 private:
  WarpRegisters registers_;
};

// Calls `arrive` before each instruction, until it returns true. The search takes both ways where a condition isn't
// known, and never leaves the site's loop.
void look_ahead(CodeMap& code, dataflow::Emulator thread, Address pc, std::vector<Address> returns,
                const WaitSite& site, const std::function<bool(CodePoint, dataflow::Emulator&)>& arrive);

}  // namespace warpsight::hangs
