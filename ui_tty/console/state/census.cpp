#include "ui_tty/console/state/census.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "debugger/diagnosis/hangs/wait_site.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight::console {
namespace {

constexpr std::size_t most_diverged_live_warps = 64;

bool in_ranges(const std::vector<IndexRange>& ranges, std::uint64_t index) {
  return std::ranges::any_of(ranges, [&](IndexRange range) { return index >= range.first && index <= range.last; });
}

WarpState state_in(const WaitGroup& group) {
  if (group.suspect) return WarpState::suspect;
  switch (group.state) {
    case WaitState::block_barrier:
    case WaitState::named_barrier:
    case WaitState::cluster_barrier:
    case WaitState::mbarrier:
    case WaitState::warp_sync: return WarpState::barrier;
    case WaitState::computing:
    case WaitState::unknown: return WarpState::running;
    default: return WarpState::waiting;
  }
}

class CensusTaker {
 public:
  CensusTaker(Session& session, KnownFunctions& known)
      : session_(session),
        known_(known),
        snapshot_(session.snapshot()),
        stop_(*session.stop()),
        focus_(std::get_if<GpuFocus>(&stop_.focus)) {}

  Census take() && {
    Tasks tasks;
    const auto devices = tasks.spawn([&] { return snapshot_->devices(); });
    const auto grids = tasks.spawn([&] { return snapshot_->grids(); });
    for (const auto& warp : snapshot_->warps()) census_.warps.push_back({warp});
    census_.devices = devices.get();
    census_.grids = grids.get();
    std::erase_if(known_, [&](const auto& entry) {
      return std::ranges::none_of(census_.grids,
                                  [&](auto& grid) { return std::pair(grid.device, grid.id) == entry.first; });
    });
    if (stop_.report && stop_.report->hang) {
      count_groups(*stop_.report->hang);
    } else {
      count_warps();
      count_diverged_lanes();
    }
    if (stop_.kind == StopKind::fault || stop_.kind == StopKind::assertion) mark_faults();
    return std::move(census_);
  }

 private:
  struct Spot {
    WarpState state = WarpState::running;
    std::size_t place = 0;
  };

  // The diagnosis has grouped them by loop and call site, which is truer than by line.
  void count_groups(const Hang& hang) {
    for (const auto& group : hang.groups) census_.places.push_back({group.frames, group.thread_count});
    census_.places.emplace_back();
    for (auto& [warp, state, place] : census_.warps) {
      census_.threads_at_pc[warp.pc] += warp.active.count();
      const Grid* const grid = snapshot_->grid_of(warp);
      place = hang.groups.size();
      // A diverged warp may be in two groups.
      for (const auto lanes : {warp.active, warp.valid & ~warp.active}) {
        if (grid == nullptr || lanes.empty()) continue;
        const auto thread = thread_of(warp, lanes.first(), *grid);
        const auto* const group = group_of(hang, warp.slot.device, warp.grid, warp.block, thread);
        if (group == nullptr || (place < hang.groups.size() && state_in(*group) <= state)) continue;
        state = state_in(*group);
        place = group - hang.groups.data();
      }
    }
  }

  std::shared_ptr<const sass::Function> function_at(const Warp& warp, Address pc) {
    auto& functions = known_[{warp.slot.device, warp.grid}];
    for (const auto& function : functions) {
      if (function->symbol.contains(pc)) return function;
    }
    auto function = session_.disassembler().function_at(*snapshot_, warp.slot.device, pc);
    if (function) functions.push_back(function);
    return function;
  }

  // A warp that waits at a barrier, or has trapped, has its PC on the next instruction. But so have threads that
  // jumped over it, so it counts only if nothing jumps there, or if these are the lanes that the hardware stopped.
  // One that has run on further may have been let go, which only a diagnosis can tell.
  Spot spot_at(const Warp& warp, Address pc, bool stopped_lanes) {
    const std::tuple key(warp.slot.device, pc, stopped_lanes);
    if (const auto known = spots_.find(key); known != spots_.end()) return known->second;
    const auto function = function_at(warp, pc);
    Spot spot{.place = census_.places.size()};
    const bool stopped_here = stop_.place.pc == pc && (stop_.kind == StopKind::breakpoint ||
                                                       stop_.kind == StopKind::step || stop_.kind == StopKind::launch);
    const auto index = function && !function->instructions.empty() ? function->index_of(pc) : std::nullopt;
    const auto falls_in = [&](std::size_t from) { return from + 1 == *index; };
    const bool came_from_before =
        index && (stopped_lanes || std::ranges::all_of(function->flow.previous(*index), falls_in));
    const auto* const before = came_from_before ? function->at(pc - sass::instruction_size) : nullptr;
    if (stopped_here) {
      if (stop_.kind != StopKind::step) spot.state = WarpState::breakpoint;
    } else if (before != nullptr && before->guard.always() && hangs::barrier_state(*before)) {
      spot.state = WarpState::barrier;
    } else if (before != nullptr && before->guard.always() && before->opcode == "BPT" && before->has("TRAP")) {
      spot.state = WarpState::trapped;
    }
    const bool held = spot.state == WarpState::barrier || spot.state == WarpState::trapped;
    auto& place = census_.places.emplace_back();
    if (function) place.frames = function->frames_at(held ? before->address : pc);
    return spots_[key] = spot;
  }

  Spot count(const Warp& warp, Address pc, int threads, bool stopped_lanes = false) {
    const auto spot = spot_at(warp, pc, stopped_lanes);
    census_.places[spot.place].threads += threads;
    census_.threads_at_pc[pc] += threads;
    return spot;
  }

  void count_warps() {
    for (auto& [warp, state, place] : census_.warps) {
      const bool trapped =
          stop_.kind == StopKind::trap && (warp.broken || (focus_ != nullptr && warp.slot == focus_->slot));
      const auto spot = count(warp, warp.pc, warp.active.count(), trapped);
      state = spot.state;
      place = spot.place;
      const bool stopped_it = focus_ != nullptr && warp.slot == focus_->slot;
      if (stopped_it && stop_.kind == StopKind::trap) state = WarpState::trapped;
      if (warp.broken && stop_.kind != StopKind::step && state < WarpState::breakpoint) state = WarpState::breakpoint;
    }
  }

  void count_diverged_lanes() {
    std::vector<Warp> diverged;
    for (const auto& counted : census_.warps) {
      if (counted.warp.valid != counted.warp.active) diverged.push_back(counted.warp);
    }
    if (diverged.size() > most_diverged_live_warps && !std::holds_alternative<DumpTarget>(session_.target())) {
      census_.counts_diverged_lanes = false;
      return;
    }
    const auto pcs = snapshot_->lane_pcs(diverged);
    for (std::size_t at = 0; at < diverged.size(); ++at) {
      const auto& warp = diverged[at];
      for (const auto lane : (warp.valid & ~warp.active).lanes()) count(warp, pcs[at][number(lane)], 1);
    }
  }

  void mark_faults() {
    for (const auto& fault : snapshot_->faults()) {
      if (!fault.warp) continue;
      const WarpSlot slot{fault.device, fault.sm, *fault.warp};
      const auto found = std::ranges::lower_bound(census_.warps, slot, {}, [](auto& one) { return one.warp.slot; });
      if (found == census_.warps.end() || found->warp.slot != slot) continue;
      found->state = stop_.kind == StopKind::assertion ? WarpState::trapped : WarpState::faulted;
    }
  }

  Session& session_;
  KnownFunctions& known_;
  std::shared_ptr<Snapshot> snapshot_;
  Stop stop_;
  const GpuFocus* focus_;
  Census census_;
  std::map<std::tuple<DeviceId, Address, bool>, Spot> spots_;
};

}  // namespace

Census take_census(Session& session, KnownFunctions& known) { return CensusTaker(session, known).take(); }

const WaitGroup* group_of(const Hang& hang, DeviceId device, GridId grid, BlockIndex block, ThreadIndex thread) {
  for (const auto& group : hang.groups) {
    if (group.grid.device != device || group.grid.id != grid) continue;
    for (const auto& members : group.members) {
      if (in_ranges(members.blocks, linear(block, group.grid.blocks)) &&
          in_ranges(members.threads, linear(thread, group.grid.threads))) {
        return &group;
      }
    }
  }
  return nullptr;
}

bool same_file(std::string_view a, std::string_view b) {
  const auto tail = [](std::string_view path) {
    const auto dots = path.rfind("./");
    return dots == std::string_view::npos ? path : path.substr(dots + 2);
  };
  a = tail(a);
  b = tail(b);
  if (a.size() < b.size()) std::swap(a, b);
  return !b.empty() && a.ends_with(b) && (a.size() == b.size() || a[a.size() - b.size() - 1] == '/');
}

std::string short_count(std::uint64_t count) {
  if (count < 10'000) return std::to_string(count);
  return count < 1'000'000 ? fmt::format("{}k", count / 1000) : fmt::format("{}M", count / 1'000'000);
}

}  // namespace warpsight::console
