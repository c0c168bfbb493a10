#include "debugger/diagnosis/hangs/census.hpp"

#include <algorithm>
#include <tuple>

namespace warpsight::hangs {
namespace {

auto block_key(const LaneGroup& lane_group) {
  return std::tuple(lane_group.warp->slot.device, lane_group.warp->grid, lane_group.warp->block);
}

LaneId last_lane(LaneMask lanes) { return static_cast<LaneId>(lanes_per_warp - 1 - std::countl_zero(lanes.bits())); }

// A thread at a barrier in a loop, or just before one, belongs to that loop if the loop is evidently turning.
bool is_blocked(const LaneGroup& lane_group, std::span<const LaneGroup> block) {
  const auto& where = lane_group.position->where;
  if (!where.blocked || where.running.loop == nullptr) return where.blocked.has_value();
  const auto turns = [&](const LaneGroup& other) {
    return !other.position->where.blocked && other.position->where.running == where.running;
  };
  if (where.blocked->state == WaitState::warp_sync) {
    return std::ranges::none_of(block,
                                [&](const LaneGroup& other) { return other.warp == lane_group.warp && turns(other); });
  }
  // A barrier at which the whole block has arrived holds nobody.
  const auto arrived = [&](const LaneGroup& other) { return other.position->where.blocked == where.blocked; };
  if (where.blocked->state == WaitState::block_barrier && std::ranges::all_of(block, arrived)) return false;
  const auto barrier = where.running.function_of_loop->index_of(where.blocked->pc);
  const bool precedes_loop = barrier && !where.running.loop_holds(*barrier) && !where.is_ahead;
  return !(where.running.is_idle_loop() || precedes_loop) || std::ranges::none_of(block, turns);
}

}  // namespace

Census::Census(Snapshot& snapshot, sass::Disassembler& disassembler)
    : snapshot_(snapshot), disassembler_(disassembler) {
  add_lane_groups(split_by_pc());
  std::ranges::sort(lane_groups_, [](const LaneGroup& a, const LaneGroup& b) {
    if (const auto order = block_key(a) <=> block_key(b); order != 0) return order < 0;
    return std::pair(a.warp->rank, a.lanes.first()) < std::pair(b.warp->rank, b.lanes.first());
  });
  for (auto first = lane_groups_.begin(); first != lane_groups_.end();) {
    const auto key = block_key(*first);
    const auto end = std::find_if(first, lane_groups_.end(),
                                  [&](const LaneGroup& lane_group) { return block_key(lane_group) != key; });
    const auto& block = blocks_.emplace_back(first, end);
    for (; first != end; ++first) {
      const auto& where = first->position->where;
      first->site = is_blocked(*first, block) ? &*where.blocked : &where.running;
    }
  }
}

Census::Reader& Census::reader(DeviceId device) {
  return readers_.try_emplace(device, snapshot_, disassembler_, device).first->second;
}

std::vector<Census::Lanes> Census::split_by_pc() {
  std::vector<Lanes> all;
  std::vector<Warp> diverged;
  for (const auto& warp : snapshot_.warps()) {
    if (warp.valid != warp.active) diverged.push_back(warp);
  }
  const auto pcs = snapshot_.lane_pcs(diverged);
  auto next = pcs.begin();
  for (const auto& warp : snapshot_.warps()) {
    if (warp.valid == warp.active) {
      if (!warp.valid.empty()) all.push_back({&warp, warp.valid, warp.pc});
      continue;
    }
    std::map<Address, LaneMask> by_pc;
    for (const auto lane : warp.valid.lanes()) by_pc[(*next)[number(lane)]].add(lane);
    for (const auto& [pc, lanes] : by_pc) all.push_back({&warp, lanes, pc});
    ++next;
  }
  return all;
}

// Lanes that run together share their stack. Those that only wait at one PC may have come by different calls, which
// shows in their first and last; only then is each of them asked.
void Census::add_lane_groups(const std::vector<Lanes>& all) {
  std::vector<const Lanes*> in_calls;
  std::vector<std::pair<Warp, LaneId>> threads;
  const auto asks_two = [](const Lanes& each) { return each.lanes != each.warp->active && each.lanes.count() > 1; };
  for (const auto& each : all) {
    const auto* const function = code(each.warp->slot.device).function_at(each.pc);
    if (function != nullptr && function->symbol.is_kernel) {
      add_lane_group(each, {});
      continue;
    }
    in_calls.push_back(&each);
    threads.emplace_back(*each.warp, each.lanes.first());
    if (asks_two(each)) threads.emplace_back(*each.warp, last_lane(each.lanes));
  }

  auto stacks = snapshot_.return_addresses(threads);
  auto stack = stacks.begin();
  std::vector<Lanes> mixed;
  threads.clear();
  for (const auto* const each : in_calls) {
    if (asks_two(*each) && stack[0] != stack[1]) {
      for (const auto lane : each->lanes.lanes()) {
        mixed.push_back({each->warp, LaneMask::only(lane), each->pc});
        threads.emplace_back(*each->warp, lane);
      }
    } else {
      add_lane_group(*each, std::move(*stack));
    }
    stack += asks_two(*each) ? 2 : 1;
  }
  stacks = snapshot_.return_addresses(threads);
  for (std::size_t at = 0; at < mixed.size(); ++at) add_lane_group(mixed[at], std::move(stacks[at]));
}

void Census::add_lane_group(const Lanes& lanes, std::vector<Address> returns) {
  auto& device = reader(lanes.warp->slot.device);
  const bool diverged = lanes.lanes != lanes.warp->valid;
  const auto [known, is_new] = device.positions.try_emplace({lanes.pc, std::move(returns), diverged});
  const auto& stack = std::get<1>(known->first);
  if (is_new) known->second = {lanes.pc, stack, locate(device.code, device.loops, lanes.pc, stack, diverged)};
  lane_groups_.push_back({lanes.warp, lanes.lanes, &known->second});
}

}  // namespace warpsight::hangs
