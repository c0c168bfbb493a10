#pragma once

// Where every resident warp is at a stop, and what it is doing. At a hang this comes from the diagnosis. At any other
// stop it must be cheap enough to redo after each step, so it reads no call stack and analyses no loop.

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "debugger/model/report.hpp"
#include "debugger/model/state.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight {

// Ordered from the least notable to the most.
enum class WarpState { running, waiting, barrier, breakpoint, suspect, trapped, faulted };

struct MappedWarp {
  Warp warp;
  WarpState state = WarpState::running;
  std::size_t place = 0;  // An index into WarpMap::places.
};

struct MappedPlace {
  std::vector<Frame> frames;  // Innermost first.
  std::uint64_t threads = 0;
};

struct WarpMap {
  std::vector<Device> devices;
  std::vector<Grid> grids;
  std::vector<MappedWarp> warps;  // Ordered by slot.
  std::vector<MappedPlace> places;
  std::map<Address, std::uint64_t> threads_at_pc;
  bool counts_diverged_lanes = true;
};

// The functions of each running grid. The caller keeps them from stop to stop, since finding a function in a live
// process takes a round trip.
using KnownFunctions = std::map<std::pair<DeviceId, GridId>, std::vector<std::shared_ptr<const sass::Function>>>;

// On a live GPU each diverged warp costs a query, so diverged lanes are left out when there are many such warps.
WarpMap map_warps(Snapshot& snapshot, sass::Disassembler& disassembler, const Stop& stop, bool is_live,
                  KnownFunctions& known);

// The address of the barrier that holds a warp whose next instruction is at `pc`, by the hang diagnosis's rule. A warp
// that has run on past a barrier may have been released, so it counts only if another warp of its block, which is at
// `neighbour_pc`, has yet to reach that barrier.
std::optional<Address> barrier_holding(const sass::Function& function, Address pc, std::optional<Address> neighbour_pc);

// The group of the hang that the thread is in, or null.
const WaitGroup* group_of(const Hang& hang, DeviceId device, GridId grid, BlockIndex block, ThreadIndex thread);

}  // namespace warpsight
