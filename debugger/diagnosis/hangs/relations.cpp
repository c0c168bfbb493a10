#include "debugger/diagnosis/hangs/relations.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "debugger/diagnosis/wording/wording.hpp"

namespace warpsight::hangs {
namespace {

using Edges = std::vector<std::set<std::size_t>>;

std::uint64_t own_block(const WaitGroup& group) { return linear(group.representative.block, group.grid.blocks); }

bool same_launch(const WaitGroup& a, const WaitGroup& b) {
  return a.grid.device == b.grid.device && a.grid.id == b.grid.id;
}

// A barrier is its number, not its place in the code: threads at two __syncthreads() have both arrived.
bool has_arrived(const WaitGroup& waiting, const WaitGroup& other) {
  const auto at_barrier = other.state == WaitState::block_barrier || other.state == WaitState::named_barrier;
  return at_barrier && waiting.barrier && waiting.barrier == other.barrier;
}

void relate_in_block(std::span<const LaneGroup> block, const std::size_t* group_of, const Groups& groups,
                     Edges& edges) {
  const std::set<std::size_t> present(group_of, group_of + block.size());
  for (const auto at : present) {
    const auto& group = groups.all[at].report;
    if (group.state != WaitState::block_barrier && group.state != WaitState::named_barrier) continue;
    for (const auto other : present) {
      if (!has_arrived(group, groups.all[other].report)) edges[at].insert(other);
    }
  }
  for (std::size_t at = 0; at < block.size(); ++at) {
    if (block[at].site->state != WaitState::warp_sync) continue;
    for (std::size_t other = 0; other < block.size(); ++other) {
      if (block[other].warp == block[at].warp) edges[group_of[at]].insert(group_of[other]);
    }
  }
}

void relate_in_clusters(Snapshot& snapshot, const Groups& groups, Edges& edges) {
  const auto arrived = [&](std::size_t at) { return groups.all[at].report.state == WaitState::cluster_barrier; };
  // A live process is asked for the size of each cluster, so that is done only where it matters.
  if (std::ranges::none_of(groups.all, [](const Group& it) { return it.report.state == WaitState::cluster_barrier; }))
    return;
  // A cluster is known by its first block.
  std::map<std::tuple<DeviceId, GridId, BlockIndex>, std::set<std::size_t>> clusters;
  for (std::size_t at = 0; at < groups.all.size(); ++at) {
    for (const auto* const lane_group : groups.all[at].lane_groups) {
      const auto& warp = *lane_group->warp;
      const auto size = snapshot.cluster_of(warp);
      if (!size || volume(*size) == 0) continue;
      const auto block = warp.block;
      const BlockIndex first{block.x - block.x % size->x, block.y - block.y % size->y, block.z - block.z % size->z};
      clusters[{warp.slot.device, warp.grid, first}].insert(at);
    }
  }
  for (const auto& [cluster, present] : clusters) {
    for (const auto at : present) {
      if (arrived(at)) std::ranges::remove_copy_if(present, std::inserter(edges[at], edges[at].end()), arrived);
    }
  }
}

// Nothing records who should arrive at an mbarrier. The count is a lead only where just one set of threads fits it.
void relate_by_arrivals(const Groups& groups, std::size_t at, Edges& edges) {
  const auto& group = groups.all[at].report;
  if (!group.mbarrier || group.mbarrier->pending <= 1 || awaits_exited_threads(group)) return;
  std::vector<std::size_t> fitting;
  for (std::size_t other = 0; other < groups.all.size(); ++other) {
    const auto& candidate = groups.all[other].report;
    if (other != at && same_launch(group, candidate) &&
        threads_in_block(candidate.members, own_block(group)) == group.mbarrier->pending) {
      fitting.push_back(other);
    }
  }
  if (fitting.size() == 1) edges[at].insert(fitting.front());
}

// Grids are numbered in the order of their launch.
void relate_to_earlier_grids(const Groups& groups, std::size_t at, CodeMap& code, Edges& edges) {
  const auto& group = groups.all[at].report;
  const auto point = code.point_at(group.pc);
  if (!point || !point->instruction().is(sass::Kind::grid_wait)) return;
  for (std::size_t other = 0; other < groups.all.size(); ++other) {
    const auto& grid = groups.all[other].report.grid;
    if (grid.device == group.grid.device && grid.id < group.grid.id) edges[at].insert(other);
  }
}

std::vector<char> reached_from(const std::vector<Group>& groups, std::size_t from) {
  std::vector<char> reached(groups.size());
  for (std::vector<std::size_t> pending{from}; !pending.empty();) {
    const auto at = pending.back();
    pending.pop_back();
    for (const auto next : groups[at].report.waits_for) {
      if (std::exchange(reached[next], 1) == 0) pending.push_back(next);
    }
  }
  return reached;
}

// Those at the end of every chain of waits: they wait for nobody that we can see, or only for each other.
void mark_ends_of_chains(std::vector<Group>& groups) {
  std::map<std::size_t, std::vector<char>> reached;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    if (!groups[at].report.waits_for.empty()) reached[at] = reached_from(groups, at);
  }
  for (auto& group : groups) group.report.suspect = true;
  for (const auto& [at, others] : reached) {
    for (std::size_t other = 0; other < groups.size(); ++other) {
      if (others[other] != 0 && (!reached.contains(other) || reached.at(other)[at] == 0)) {
        groups[at].report.suspect = false;
      }
    }
  }
}

// When a crowd polls and a few do something else, the crowd is most likely waiting for the few.
void clear_large_polling_groups(std::vector<Group>& groups) {
  constexpr std::uint64_t size_ratio = 8;
  std::uint64_t fewest = UINT64_MAX;
  for (const auto& group : groups) {
    if (group.report.suspect) fewest = std::min(fewest, group.report.thread_count);
  }
  for (auto& group : groups) {
    const bool polls = group.report.state == WaitState::spinning || group.report.state == WaitState::lock;
    if (polls && group.report.thread_count / size_ratio >= fewest) group.report.suspect = false;
  }
}

void put_suspects_first(Groups& groups) {
  const auto rank = [&](std::size_t at) {
    const auto& group = groups.all[at].report;
    const bool has_a_lead = awaits_exited_threads(group) || (group.mbarrier && group.mbarrier->pending_bytes > 0);
    const bool runs = group.state == WaitState::computing || group.state == WaitState::sleeping;
    return std::tuple(!group.suspect, !has_a_lead, !runs, group.thread_count);
  };
  std::vector<std::size_t> order(groups.all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, rank);
  std::vector<std::size_t> new_position(order.size());
  std::vector<Group> sorted;
  for (const auto at : order) {
    new_position[at] = sorted.size();
    sorted.push_back(std::move(groups.all[at]));
  }
  groups.all = std::move(sorted);
  for (auto& at : groups.of_lane_group) at = new_position[at];
  for (auto& group : groups.all) {
    for (auto& at : group.report.waits_for) at = new_position[at];
    std::ranges::sort(group.report.waits_for);
  }
}

}  // namespace

std::uint64_t threads_in_block(const std::vector<ThreadSet>& sets, std::uint64_t block) {
  for (const auto& set : sets) {
    const auto holds = [&](const IndexRange& range) { return range.first <= block && block <= range.last; };
    if (std::ranges::any_of(set.blocks, holds)) return count_of(set.threads);
  }
  return 0;
}

bool awaits_exited_threads(const WaitGroup& group) {
  return group.mbarrier && group.mbarrier->pending != 0 &&
         group.mbarrier->pending == threads_in_block(group.exited, own_block(group));
}

bool leads_to(const std::vector<Group>& groups, std::size_t from, std::size_t to) {
  return reached_from(groups, from)[to] != 0;
}

void relate(Snapshot& snapshot, Census& census, Groups& groups) {
  Edges edges(groups.all.size());
  for (const auto& block : census.blocks()) {
    relate_in_block(block, &groups.of_lane_group[block.data() - census.lane_groups().data()], groups, edges);
  }
  relate_in_clusters(snapshot, groups, edges);
  for (std::size_t at = 0; at < groups.all.size(); ++at) {
    relate_by_arrivals(groups, at, edges);
    relate_to_earlier_grids(groups, at, census.code(groups.all[at].report.grid.device), edges);
    edges[at].erase(at);
    groups.all[at].report.waits_for.assign(edges[at].begin(), edges[at].end());
  }
  mark_ends_of_chains(groups.all);
  clear_large_polling_groups(groups.all);
  for (auto& group : groups.all)
    group.report.suspect = group.report.suspect && group.report.state != WaitState::unknown;
  put_suspects_first(groups);
}

}  // namespace warpsight::hangs
