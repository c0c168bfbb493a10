#include "debugger/diagnosis/warp_map.hpp"

#include <algorithm>
#include <tuple>

#include "base/tasks.hpp"
#include "debugger/diagnosis/hangs/wait_site.hpp"

namespace warpsight {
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

class WarpMapper {
 public:
  WarpMapper(Snapshot& snapshot, sass::Disassembler& disassembler, Stop stop, bool is_live, KnownFunctions& known)
      : snapshot_(snapshot),
        disassembler_(disassembler),
        known_(known),
        stop_(std::move(stop)),
        focus_(std::get_if<GpuFocus>(&stop_.focus)),
        is_live_(is_live) {}

  WarpMap take() && {
    Tasks tasks;
    const auto devices = tasks.spawn([&] { return snapshot_.devices(); });
    const auto grids = tasks.spawn([&] { return snapshot_.grids(); });
    for (const auto& warp : snapshot_.warps()) map_.warps.push_back({warp});
    map_.devices = devices.get();
    map_.grids = grids.get();
    std::erase_if(known_, [&](const auto& entry) {
      return std::ranges::none_of(map_.grids,
                                  [&](auto& grid) { return std::pair(grid.device, grid.id) == entry.first; });
    });
    if (stop_.report && stop_.report->hang) {
      count_groups(*stop_.report->hang);
    } else {
      count_warps();
      count_diverged_lanes();
    }
    if (stop_.kind == StopKind::fault || stop_.kind == StopKind::assertion) mark_faults();
    return std::move(map_);
  }

 private:
  struct Position {
    WarpState state = WarpState::running;
    std::size_t place = 0;
  };

  // The diagnosis has grouped them by loop and call site, which is more accurate than by line.
  void count_groups(const Hang& hang) {
    for (const auto& group : hang.groups) map_.places.push_back({group.frames, group.thread_count});
    map_.places.emplace_back();
    for (auto& [warp, state, place] : map_.warps) {
      map_.threads_at_pc[warp.pc] += warp.active.count();
      const Grid* const grid = snapshot_.grid_of(warp);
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
    auto function = disassembler_.function_at(snapshot_, warp.slot.device, pc);
    if (function) functions.push_back(function);
    return function;
  }

  // Threads that jumped over an instruction also have their PC just after it.
  static bool is_reached_only_from(const sass::Function& function, Address from, Address pc) {
    for (Address at = from + sass::instruction_size; at <= pc; at += sass::instruction_size) {
      const auto index = *function.index_of(at);
      const auto falls_through = [&](std::size_t previous) { return previous + 1 == index; };
      if (!std::ranges::all_of(function.flow.previous(index), falls_through)) return false;
    }
    return function.at(from)->guard.always();
  }

  // The barrier or the trap that holds these lanes, with its address.
  std::optional<std::pair<WarpState, Address>> holder_of(const sass::Function& function, Address pc, bool has_trapped,
                                                         std::optional<Address> neighbour_pc) const {
    if (function.at(pc) == nullptr) return std::nullopt;
    const auto* const before = function.at(pc - sass::instruction_size);
    if (before != nullptr && before->text.starts_with("BPT.TRAP") &&
        (has_trapped || is_reached_only_from(function, before->address, pc))) {
      return std::pair(WarpState::trapped, before->address);
    }
    const auto barrier = barrier_holding(function, pc, neighbour_pc);
    if (barrier && is_reached_only_from(function, *barrier, pc)) return std::pair(WarpState::barrier, *barrier);
    return std::nullopt;
  }

  Position position_at(const Warp& warp, Address pc, bool has_trapped) {
    const bool in_stopped_block = focus_ != nullptr && warp.slot.device == focus_->slot.device &&
                                  warp.grid == focus_->grid && warp.block == focus_->block;
    const std::tuple key(warp.slot.device, pc, has_trapped, in_stopped_block);
    if (const auto known = positions_.find(key); known != positions_.end()) return known->second;
    const auto function = function_at(warp, pc);
    Position position{.place = map_.places.size()};
    Address shown = pc;
    const bool stopped_here = stop_.place.pc == pc && (stop_.kind == StopKind::breakpoint ||
                                                       stop_.kind == StopKind::step || stop_.kind == StopKind::launch);
    if (stopped_here) {
      if (stop_.kind != StopKind::step) position.state = WarpState::breakpoint;
    } else if (const auto holder =
                   function ? holder_of(*function, pc, has_trapped, in_stopped_block ? stop_.place.pc : std::nullopt)
                            : std::nullopt) {
      std::tie(position.state, shown) = *holder;
    }
    auto& place = map_.places.emplace_back();
    if (function) place.frames = function->frames_at(shown);
    return positions_[key] = position;
  }

  Position count(const Warp& warp, Address pc, int threads, bool has_trapped = false) {
    const auto position = position_at(warp, pc, has_trapped);
    map_.places[position.place].threads += threads;
    map_.threads_at_pc[pc] += threads;
    return position;
  }

  void count_warps() {
    for (auto& [warp, state, place] : map_.warps) {
      const bool trapped =
          stop_.kind == StopKind::trap && (warp.broken || (focus_ != nullptr && warp.slot == focus_->slot));
      const auto position = count(warp, warp.pc, warp.active.count(), trapped);
      state = position.state;
      place = position.place;
      const bool stopped_it = focus_ != nullptr && warp.slot == focus_->slot;
      if (stopped_it && stop_.kind == StopKind::trap) state = WarpState::trapped;
      if (warp.broken && stop_.kind != StopKind::step && state < WarpState::breakpoint) state = WarpState::breakpoint;
    }
  }

  void count_diverged_lanes() {
    std::vector<Warp> diverged;
    for (const auto& counted : map_.warps) {
      if (counted.warp.valid != counted.warp.active) diverged.push_back(counted.warp);
    }
    if (diverged.size() > most_diverged_live_warps && is_live_) {
      map_.counts_diverged_lanes = false;
      return;
    }
    const auto pcs = snapshot_.lane_pcs(diverged);
    for (std::size_t at = 0; at < diverged.size(); ++at) {
      const auto& warp = diverged[at];
      for (const auto lane : (warp.valid & ~warp.active).lanes()) count(warp, pcs[at][number(lane)], 1);
    }
  }

  void mark_faults() {
    for (const auto& fault : snapshot_.faults()) {
      if (!fault.warp) continue;
      const WarpSlot slot{fault.device, fault.sm, *fault.warp};
      const auto found = std::ranges::lower_bound(map_.warps, slot, {}, [](auto& one) { return one.warp.slot; });
      if (found == map_.warps.end() || found->warp.slot != slot) continue;
      found->state = stop_.kind == StopKind::assertion ? WarpState::trapped : WarpState::faulted;
    }
  }

  Snapshot& snapshot_;
  sass::Disassembler& disassembler_;
  KnownFunctions& known_;
  Stop stop_;
  const GpuFocus* focus_;
  bool is_live_;
  WarpMap map_;
  std::map<std::tuple<DeviceId, Address, bool, bool>, Position> positions_;
};

}  // namespace

WarpMap map_warps(Snapshot& snapshot, sass::Disassembler& disassembler, const Stop& stop, bool is_live,
                  KnownFunctions& known) {
  return WarpMapper(snapshot, disassembler, stop, is_live, known).take();
}

std::optional<Address> barrier_holding(const sass::Function& function, Address pc,
                                       std::optional<Address> neighbour_pc) {
  const auto index = function.instructions.empty() ? std::nullopt : function.index_of(pc);
  const auto barrier = index ? hangs::barrier_behind({&function, *index}) : std::nullopt;
  if (!barrier) return std::nullopt;
  const Address address = barrier->instruction().address;
  const bool has_run_on = pc > address + sass::instruction_size;
  const bool neighbour_is_behind = neighbour_pc && function.symbol.contains(*neighbour_pc) && *neighbour_pc <= address;
  return has_run_on && !neighbour_is_behind ? std::nullopt : std::optional(address);
}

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

}  // namespace warpsight
