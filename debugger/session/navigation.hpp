#pragma once

// Finds the thread that a relative move of the focus leads to. Nothing here moves the focus itself.

#include "debugger/session/session.hpp"

namespace warpsight {

struct WarpLanes {
  LaneMask valid;
  LaneMask active;
};

WarpLanes lanes_of_warp(Session& session, const GpuFocus& focus);

struct LaneSlot {
  WarpSlot slot;
  LaneId lane{};
};

enum class FocusUnit { lane, warp, block };

// The next (`direction` 1) or previous (-1) resident lane, warp or block, wrapping round at the end. Warps are in the
// order of their threads. A move keeps the lane, and a move between blocks the warp's rank, where those exist.
LaneSlot neighbouring_thread(Session& session, const GpuFocus& from, FocusUnit unit, int direction);

// The GPU thread that stopped the program, or else the first resident one. Fails if no kernel is running.
LaneSlot default_gpu_thread(Session& session);

}  // namespace warpsight
