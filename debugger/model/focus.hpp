#pragma once

#include <string>
#include <variant>

#include "debugger/model/coordinates.hpp"

namespace warpsight {

// One GPU thread, by both sets of coordinates.
struct GpuFocus {
  KernelId kernel{};
  GridId grid{};
  BlockIndex block;
  ThreadIndex thread;
  WarpSlot slot;
  LaneId lane{};

  auto operator<=>(const GpuFocus&) const = default;
};

// One host thread, by gdb's number for it.
struct HostFocus {
  int thread = 1;

  auto operator<=>(const HostFocus&) const = default;
};

// There is no program, or it is running.
struct NoFocus {
  auto operator<=>(const NoFocus&) const = default;
};

using Focus = std::variant<NoFocus, GpuFocus, HostFocus>;

// "kernel 0, grid 2, block (0,0,0), thread (6,0,0), device 0, sm 124, warp 3, lane 6", "host thread 1"
std::string describe(const Focus& focus);

}  // namespace warpsight
