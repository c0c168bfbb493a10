#include "debugger/diagnosis/hangs/groups.hpp"

#include <algorithm>

namespace warpsight::hangs {
namespace {

// Ranges come in ascending order of their starts, but for lanes of one warp.
void add_range(std::vector<IndexRange>& ranges, IndexRange range) {
  auto at = ranges.insert(std::ranges::upper_bound(ranges, range), range);
  if (at != ranges.begin() && at[-1].last + 1 >= at->first) --at;
  while (at + 1 != ranges.end() && at->last + 1 >= at[1].first) {
    at->last = std::max(at->last, at[1].last);
    ranges.erase(at + 1);
  }
}

std::vector<IndexRange> complement(const std::vector<IndexRange>& ranges, std::uint64_t count) {
  std::vector<IndexRange> others;
  std::uint64_t next = 0;
  for (const auto& range : ranges) {
    if (range.first > next) others.push_back({next, range.first - 1});
    next = range.last + 1;
  }
  if (next < count) others.push_back({next, count - 1});
  return others;
}

// Gathers blocks that have the same threads.
class SetBuilder {
 public:
  void add(std::uint64_t block, const std::vector<IndexRange>& threads) {
    if (!threads.empty()) add_range(blocks_[threads], {block, block});
  }
  std::vector<ThreadSet> sets() const {
    std::vector<ThreadSet> all;
    all.reserve(blocks_.size());
    for (const auto& [threads, blocks] : blocks_) all.push_back({blocks, threads});
    std::ranges::sort(all, {}, [](const ThreadSet& set) { return set.blocks.front(); });
    return all;
  }

 private:
  std::map<std::vector<IndexRange>, std::vector<IndexRange>> blocks_;
};

using GridKey = std::pair<DeviceId, GridId>;

std::map<GridKey, Grid> grids_in_use(Snapshot& snapshot, const Census& census) {
  std::map<GridKey, Grid> grids;
  for (const auto& grid : snapshot.grids()) grids.emplace(GridKey(grid.device, grid.id), grid);
  for (const auto& block : census.blocks()) {
    const Warp& warp = *block.front().warp;
    const Grid unlisted{.device = warp.slot.device, .id = warp.grid, .threads = {1024, 1, 1}};
    grids.try_emplace({warp.slot.device, warp.grid}, unlisted).first->second.cover(warp.block);
  }
  return grids;
}

Group start_group(const LaneGroup& lane_group, const Grid& grid) {
  const LaneId lane = lane_group.lanes.first();
  return {
      lane_group.site,
      {},
      {.state = lane_group.site->state,
       .grid = grid,
       .representative = {lane_group.warp->slot, lane, lane_group.warp->block, thread_of(*lane_group.warp, lane, grid)},
       .pc = lane_group.site->pc}};
}

}  // namespace

std::vector<IndexRange> thread_ranges(const LaneGroup& lane_group) {
  std::vector<IndexRange> ranges;
  const std::uint64_t base = std::uint64_t{lane_group.warp->rank} * lanes_per_warp;
  for (std::uint64_t bits = lane_group.lanes.bits(); bits != 0;) {
    const int first = std::countr_zero(bits);
    const int end = first + std::countr_one(bits >> first);
    ranges.push_back({base + first, base + end - 1});
    bits = bits >> end << end;
  }
  return ranges;
}

Groups group_by_wait_site(Snapshot& snapshot, const Census& census) {
  const auto grids = grids_in_use(snapshot, census);
  Groups groups;
  std::map<std::pair<GridKey, const WaitSite*>, std::size_t> by_address;
  std::map<std::pair<GridKey, decltype(WaitSite().identity())>, std::size_t> by_identity;
  std::vector<SetBuilder> members;
  std::vector<SetBuilder> exited;
  for (const auto& block : census.blocks()) {
    const GridKey key(block.front().warp->slot.device, block.front().warp->grid);
    const Grid& grid = grids.at(key);
    std::map<std::size_t, std::vector<IndexRange>> threads;
    std::vector<IndexRange> resident;
    for (const auto& lane_group : block) {
      const auto [known, is_new] = by_address.try_emplace({key, lane_group.site});
      if (is_new)
        known->second = by_identity.try_emplace({key, lane_group.site->identity()}, groups.all.size()).first->second;
      const auto at = known->second;
      if (at == groups.all.size()) groups.all.push_back(start_group(lane_group, grid));
      groups.of_lane_group.push_back(at);
      groups.all[at].lane_groups.push_back(&lane_group);
      groups.all[at].report.thread_count += lane_group.lanes.count();
      for (const auto& range : thread_ranges(lane_group)) {
        add_range(threads[at], range);
        add_range(resident, range);
      }
    }
    members.resize(groups.all.size());
    exited.resize(groups.all.size());
    const auto position = linear(block.front().warp->block, grid.blocks);
    const auto gone = complement(resident, volume(grid.threads));
    for (const auto& [at, ranges] : threads) {
      members[at].add(position, ranges);
      exited[at].add(position, gone);
    }
  }
  for (std::size_t at = 0; at < groups.all.size(); ++at) {
    groups.all[at].report.members = members[at].sets();
    groups.all[at].report.exited = exited[at].sets();
  }
  return groups;
}

}  // namespace warpsight::hangs
