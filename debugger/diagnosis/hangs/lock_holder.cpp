#include "debugger/diagnosis/hangs/lock_holder.hpp"

#include <algorithm>
#include <set>

#include "debugger/diagnosis/hangs/instruction_roles.hpp"
#include "debugger/diagnosis/wording/wording.hpp"

namespace warpsight::hangs {
namespace {

// The instructions from which `goal` can be reached without passing through `loop`.
std::set<std::size_t> instructions_before(const sass::Function& function, std::size_t goal, const sass::Loop* loop) {
  std::set<std::size_t> found;
  for (std::vector<std::size_t> pending{goal}; !pending.empty();) {
    const auto at = pending.back();
    pending.pop_back();
    for (const auto previous : function.flow.previous(at)) {
      if (found.insert(previous).second) pending.push_back(previous);
    }
  }
  if (loop != nullptr)
    std::erase_if(found, [&](auto at) { return std::ranges::binary_search(loop->blocks, function.flow.block_of(at)); });
  return found;
}

// Whether a thread that waits at `point` may have taken a lock on its way there. `wait` is the loop that it waits in,
// if that is in this function. The compiler often puts a copy of the first try before it.
bool may_have_locked_before(CodePoint point, const sass::Loop* wait) {
  const auto& function = *point.function;
  if (wait != nullptr ? wait->parent.has_value() : function.flow.loop_of(point.index) != nullptr) return true;
  const auto& here = point.instruction();
  return std::ranges::any_of(instructions_before(function, point.index, wait), [&](std::size_t at) {
    const auto& earlier = function.instructions[at];
    const bool calls_the_same =
        earlier.is_call() && here.is_call() && earlier.operands.back().text == here.operands.back().text;
    const bool is_first_try = function.flow.loop_of(at) == nullptr && wait != nullptr;
    return (poll_state(earlier) == WaitState::lock || calls_the_same) && !is_first_try;
  });
}

bool may_hold_while_waiting(const Group& group, CodeMap& code) {
  const auto& site = *group.site;
  if (site.facts == nullptr || site.facts->anchor.empty() || site.loop == nullptr) return true;
  if (may_have_locked_before(site.facts->anchor.front(), site.loop)) return true;
  const auto callers = std::span(site.returns).last(std::min(site.loop_depth, site.returns.size()));
  return std::ranges::any_of(callers, [&](Address back) {
    const auto call = code.point_at(back - sass::instruction_size);
    return !call || may_have_locked_before(*call, nullptr);
  });
}

// A block that is not resident has finished if a later one has begun, or if there is room for it.
bool some_block_has_finished(Snapshot& snapshot, const Census& census, const Grid& grid) {
  const auto resident = census.blocks().size();
  if (!grid.blocks_known || resident >= volume(grid.blocks)) return false;
  std::set<SmId> busy;
  for (const auto& block : census.blocks()) busy.insert(block.front().warp->slot.sm);
  const auto device = std::ranges::find(snapshot.devices(), grid.device, &Device::id);
  const bool has_room = device != snapshot.devices().end() && busy.size() < device->sm_count && !grid.cluster;
  return has_room || linear(census.blocks().back().front().warp->block, grid.blocks) >= resident;
}

// Where several warps of a block wait for the lock, one that is gone would have taken it too.
bool some_warp_has_finished(const Census& census, const Grid& grid) {
  const auto launched = (volume(grid.threads) + lanes_per_warp - 1) / lanes_per_warp;
  return std::ranges::any_of(census.blocks(), [&](std::span<const LaneGroup> block) {
    std::set<const Warp*> waiting;
    for (const auto& lanes : block) {
      if (lanes.site->state == WaitState::lock) waiting.insert(lanes.warp);
    }
    return waiting.size() > 1 && waiting.size() < launched;
  });
}

}  // namespace

std::optional<Cause> lock_holder_exited(Snapshot& snapshot, Census& census, const std::vector<Group>& groups) {
  const auto is_lock = [](const Group& group) { return group.report.state == WaitState::lock; };
  const auto lock = std::ranges::find_if(groups, is_lock);
  if (snapshot.is_partial() || std::ranges::count_if(groups, is_lock) != 1) return std::nullopt;
  const auto& waiting = lock->report;
  if (waiting.polled && waiting.polled->value == 0U) return std::nullopt;
  // A thread at a barrier could be the holder, unless one thread takes the lock for its block, and does so in all.
  const bool one_for_each_block = waiting.members.size() == 1 && count_of(waiting.members[0].threads) == 1 &&
                                  count_of(waiting.members[0].blocks) == census.blocks().size();
  const auto waits_for_its_own = [&](const Group& group) {
    const auto state = group.report.state;
    return one_for_each_block && group.report.grid.id == waiting.grid.id &&
           (state == WaitState::block_barrier || state == WaitState::warp_sync || state == WaitState::named_barrier);
  };
  if (!std::ranges::all_of(groups, [&](const Group& it) { return is_lock(it) || waits_for_its_own(it); }))
    return std::nullopt;
  if (may_hold_while_waiting(*lock, census.code(waiting.grid.device))) return std::nullopt;
  const bool is_shared = waiting.polled && waiting.polled->space == MemorySpace::shared;
  if (!(some_block_has_finished(snapshot, census, waiting.grid) && !is_shared) &&
      !some_warp_has_finished(census, waiting.grid))
    return std::nullopt;
  return Cause{
      CauseId::lock_holder_exited,
      "The lock's holder has exited: every thread on the GPU is still waiting to take it, or waits for one that is."};
}

}  // namespace warpsight::hangs
