#include "debugger/model/snapshot.hpp"

#include <algorithm>

namespace warpsight {

void Grid::cover(BlockIndex block) {
  if (within(block, blocks)) return;
  blocks = {std::max(blocks.x, block.x + 1), std::max(blocks.y, block.y + 1), std::max(blocks.z, block.z + 1)};
  blocks_known = false;
}

const Grid* Snapshot::grid_of(const Warp& warp) {
  for (const auto& grid : grids()) {
    if (grid.device == warp.slot.device && grid.id == warp.grid) return &grid;
  }
  return nullptr;
}

std::optional<Extent> Snapshot::cluster_of(const Warp& warp) {
  const auto* const grid = grid_of(warp);
  return grid != nullptr ? grid->cluster : std::nullopt;
}

const Warp* Snapshot::warp_at(WarpSlot slot) {
  const auto& all = warps();
  const auto found = std::ranges::lower_bound(all, slot, {}, &Warp::slot);
  return found != all.end() && found->slot == slot ? &*found : nullptr;
}

}  // namespace warpsight
