#include "debugger/diagnosis/other_warps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "debugger/diagnosis/warp_map.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "debugger/model/folding.hpp"
#include "debugger/model/report.hpp"

namespace warpsight {
namespace {

// A warp that is parked at a trap has its PC just past it.
std::string activity_of(Snapshot& snapshot, sass::Disassembler& disassembler, const Warp& warp,
                        std::span<const Address> returns, Address trapped_pc) {
  const auto function = disassembler.function_at(snapshot, warp.slot.device, warp.pc);
  const auto* previous = function ? function->at(warp.pc - sass::instruction_size) : nullptr;
  const bool at_trap = previous != nullptr && previous->is_trap() && warp.broken;
  const auto barrier = function && !at_trap ? barrier_holding(*function, warp.pc, trapped_pc) : std::nullopt;
  const Address pc = at_trap ? previous->address : barrier.value_or(warp.pc);
  const auto stack = disassembler.stack(snapshot, warp.slot.device, pc, returns);
  const auto* frame = leading_frame(stack);
  if (frame == nullptr || frame->function.empty())
    return fmt::format("paused at {:#x}, in code with no symbols, such as the driver's printf", pc);
  const auto where =
      place(*frame).empty() ? fmt::format("{:#x} in {}", pc, readable_name(frame->function)) : place(*frame);
  const bool has_fault = std::ranges::any_of(snapshot.faults(), [&](const Fault& fault) {
    return fault.warp && WarpSlot{fault.device, fault.sm, *fault.warp} == warp.slot;
  });
  return fmt::format("{} at {}",
                     at_trap     ? "trapped too,"
                     : has_fault ? "failed too,"
                     : barrier   ? "at, or just past, the barrier"
                                 : "paused",
                     where);
}

}  // namespace

std::vector<std::string> describe_other_warps(Snapshot& snapshot, sass::Disassembler& disassembler, WarpSlot trapped) {
  const auto* own = snapshot.warp_at(trapped);
  const auto* grid = own != nullptr ? snapshot.grid_of(*own) : nullptr;
  if (grid == nullptr) return {};
  std::vector<std::pair<Warp, LaneId>> others;
  for (const auto& warp : snapshot.warps()) {
    const bool same_block = warp.slot.device == trapped.device && warp.grid == own->grid && warp.block == own->block;
    if (same_block && warp.slot != trapped)
      others.emplace_back(warp, (warp.active.empty() ? warp.valid : warp.active).first());
  }
  const auto returns = snapshot.return_addresses(others);
  std::map<std::uint32_t, std::string> by_rank;
  constexpr std::uint64_t most_warps_in_a_block = 32;
  for (std::uint32_t rank = 0;
       rank < std::min(most_warps_in_a_block, (volume(grid->threads) + lanes_per_warp - 1) / lanes_per_warp); ++rank) {
    if (rank != own->rank) by_rank[rank] = "exited";
  }
  for (std::size_t at = 0; at < others.size(); ++at)
    by_rank[others[at].first.rank] = activity_of(snapshot, disassembler, others[at].first, returns[at], own->pc);
  std::map<std::string, std::vector<std::uint32_t>> by_activity;
  for (const auto& [rank, activity] : by_rank) by_activity[activity].push_back(rank);
  std::vector<std::string> sentences;
  sentences.reserve(by_activity.size());
  for (const auto& [activity, ranks] : by_activity) {
    sentences.push_back(fmt::format("The block's other warp{} {}: {}.", ranks.size() == 1 ? "" : "s",
                                    describe_positions(ranks), activity));
  }
  return sentences;
}

}  // namespace warpsight
