#include "debugger/session/navigation.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

LaneId neighbouring_lane(LaneMask valid, LaneId lane, int direction) {
  for (std::uint32_t tries = 0; tries < lanes_per_warp; ++tries) {
    lane = static_cast<LaneId>((number(lane) + lanes_per_warp + direction) % lanes_per_warp);
    if (valid.has(lane)) break;
  }
  return lane;
}

Warp neighbouring_warp(std::vector<Warp> warps, WarpSlot slot, FocusUnit unit, int direction) {
  const auto block_of = [](const Warp& warp) { return std::tuple(warp.slot.device, warp.grid, warp.block); };
  std::ranges::sort(warps, {}, [&](const Warp& warp) { return std::pair(block_of(warp), warp.rank); });
  if (direction < 0) std::ranges::reverse(warps);
  const auto here = std::ranges::find(warps, slot, &Warp::slot);
  if (here == warps.end()) fail("The focused warp is no longer resident.");
  const Warp from = *here;
  std::rotate(warps.begin(), here + 1, warps.end());
  auto next = warps.begin();
  if (unit == FocusUnit::block) {
    next = std::ranges::find_if(warps, [&](const Warp& warp) { return block_of(warp) != block_of(from); });
    if (next == warps.end()) fail("No other block is resident.");
    const auto same_rank = std::ranges::find_if(
        warps, [&](const Warp& warp) { return block_of(warp) == block_of(*next) && warp.rank == from.rank; });
    if (same_rank != warps.end()) next = same_rank;
  }
  if (next->slot == from.slot) fail("No other warp is resident.");
  return *next;
}

}  // namespace

WarpLanes lanes_of_warp(Session& session, const GpuFocus& focus) {
  // A dump's snapshot is at hand long before cuda-gdb has loaded it. A live one would list the whole GPU.
  if (std::holds_alternative<DumpTarget>(session.target())) {
    const auto snapshot = session.snapshot();
    if (const Warp* const warp = snapshot->warp_at(focus.slot)) return {warp->valid, warp->active};
  }
  WarpLanes lanes;
  for (const auto& lane : lanes_of(session, focus)) {
    lanes.valid.add(lane.focus.lane);
    if (lane.active) lanes.active.add(lane.focus.lane);
  }
  return lanes;
}

LaneSlot neighbouring_thread(Session& session, const GpuFocus& from, FocusUnit unit, int direction) {
  if (unit == FocusUnit::lane) {
    return {from.slot, neighbouring_lane(lanes_of_warp(session, from).valid, from.lane, direction)};
  }
  const auto warp = neighbouring_warp(session.snapshot()->warps(), from.slot, unit, direction);
  return {warp.slot, warp.valid.has(from.lane) ? from.lane : warp.valid.first()};
}

LaneSlot default_gpu_thread(Session& session) {
  if (session.stop() == nullptr) fail("The program is not stopped.");
  if (const auto* const gpu = std::get_if<GpuFocus>(&session.stop()->focus)) return {gpu->slot, gpu->lane};
  const auto snapshot = session.snapshot();
  const auto& warps = snapshot->warps();
  if (warps.empty()) fail("No kernel is running.");
  return {warps[0].slot, warps[0].valid.first()};
}

}  // namespace warpsight
