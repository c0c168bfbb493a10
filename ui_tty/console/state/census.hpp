#pragma once

// Where every resident warp is and what it is doing: for the GPU map, and the margins of the source and the SASS.

#include <map>
#include <string>
#include <vector>

#include "debugger/model/report.hpp"
#include "debugger/sass/function.hpp"
#include "debugger/session/session.hpp"

namespace warpsight::console {

// From the least notable to the most.
enum class WarpState { running, waiting, barrier, breakpoint, suspect, trapped, faulted };

struct CountedWarp {
  Warp warp;
  WarpState state = WarpState::running;
  std::size_t place = 0;  // In Census::places.
};

struct CountedPlace {
  std::vector<Frame> frames;  // Innermost first.
  std::uint64_t threads = 0;
};

struct Census {
  std::vector<Device> devices;
  std::vector<Grid> grids;
  std::vector<CountedWarp> warps;  // By slot.
  std::vector<CountedPlace> places;
  std::map<Address, std::uint64_t> threads_at_pc;
  bool counts_diverged_lanes = true;  // On a live GPU each diverged warp costs a query, so there is a limit.
};

// Kept from stop to stop, since finding a function in a live process takes a round trip.
using KnownFunctions = std::map<std::pair<DeviceId, GridId>, std::vector<std::shared_ptr<const sass::Function>>>;

Census take_census(Session& session, KnownFunctions& known);

// The group of the hang that the thread is in, or null.
const WaitGroup* group_of(const Hang& hang, DeviceId device, GridId grid, BlockIndex block, ThreadIndex thread);

// gdb and a line table may name one file by a longer and a shorter path.
bool same_file(std::string_view a, std::string_view b);

// At most four characters: "32", "8448", "270k".
std::string short_count(std::uint64_t count);

}  // namespace warpsight::console
