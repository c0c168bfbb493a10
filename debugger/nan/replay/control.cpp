// Branches, calls and barriers.

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

using Wait = Lane::Wait;

constexpr std::size_t deepest_stack = 64;

// "B3"
std::optional<std::uint32_t> convergence_barrier(const sass::Operand& operand) {
  const auto number =
      operand.text.starts_with('B') ? parse_unsigned(std::string_view(operand.text).substr(1)) : std::nullopt;
  return number < 16 ? number : std::nullopt;
}

// The instruction names one, perhaps after a predicate.
std::uint32_t named_convergence_barrier(const Step& step) {
  for (const auto& operand : step.instruction.operands) {
    if (const auto number = convergence_barrier(operand)) return *number;
  }
  step.give_up("a barrier is missing");
}

// A branch may have a predicate as an operand too, and some ask whether the warp has diverged.
bool is_taken(Step& step) {
  if (step.has("DIV") || step.has("CONV")) {
    const auto& mask = step.operand(0);
    const auto wanted = mask.is(sass::RegisterFile::uniform) && !mask.reg.is_fixed() ? step.known_bits(mask) : ~0U;
    return ((wanted & step.warp.live() & ~step.active) != 0) == step.has("DIV");
  }
  if (step.instruction.operands.empty() || !step.operand(0).is_predicate()) return true;
  const auto taken = step.predicate(step.operand(0));
  if (!taken) step.give_up("the way taken is unknown");
  return *taken;
}

void jump(Step& step, Address target) {
  const auto index = step.place.function->index_of(target);
  if (!index) step.give_up("a branch leaves its function");
  step.lane().place.index = *index;
}

void call(Step& step) {
  auto& lane = step.lane();
  if (dataflow::calls_the_driver(step.instruction)) return step.write(sass::Register{.index = 4}, unknown_cell);
  const auto* callee = step.cluster.code.callee(step.place);
  if (callee == nullptr || lane.calls.size() == deepest_stack) step.give_up("a call can't be followed");
  const auto& name = callee->symbol.mangled;
  // Nothing before the call shows the operand of a float's root or reciprocal.
  lane.awaits_helper_operand = is_compiler_helper(*callee) && contains(name, "f32") && !contains(name, "div");
  lane.calls.push_back(step.place);
  lane.place = {callee, 0};
}

void transfer_lane(Step& step) {
  using enum sass::Kind;
  const auto& instruction = step.instruction;
  auto& lane = step.lane();
  if (!is_taken(step)) return;
  if (instruction.is(exit)) {
    lane.wait = Wait::exited;
  } else if (instruction.is(return_from_call)) {
    if (lane.calls.empty()) step.give_up("a return has no call");
    lane.place = {lane.calls.back().function, lane.calls.back().index + 1};
    lane.calls.pop_back();
    lane.branched_on.reset();
  } else if (instruction.is_call()) {
    nan::call(step);
  } else if (instruction.is(indirect_branch)) {
    // The register holds the target's offset in the section.
    jump(step, step.known_bits(step.operand(step.operand(0).is_predicate() ? 1 : 0)));
  } else {
    if (instruction.targets.empty()) step.give_up("a branch can't be followed");
    jump(step, instruction.targets[0]);
  }
}

void transfer(Step& step) {
  step.for_each_lane([&] { transfer_lane(step); });
  if (!step.instruction.is(sass::Kind::exit)) return;
  release_within(step.warp);
  release_barriers(step.block);
}

void wait(Step& step, Wait kind, std::uint32_t detail = 0) {
  step.for_each_lane([&] {
    step.lane().wait = kind;
    step.lane().wait_detail = detail;
    step.lane().branched_on.reset();
  });
  release_within(step.warp);
}

void arrive_at_block_barrier(Step& step) {
  const auto& operands = step.instruction.operands;
  const auto number = step.known_bits(step.operand(0)) % named_barriers;
  auto& barrier = step.block.barriers[number];
  const bool is_counted = operands.size() > 1 && !operands[1].is_predicate();
  barrier.expected = is_counted ? std::optional(step.known_bits(operands[1]) & 0xfff) : std::nullopt;
  barrier.arrived += std::popcount(step.active);
  if (!step.has("ARV")) wait(step, Wait::block, number);
  release_barriers(step.block);
}

void wait_for_warpgroup(Step& step) {
  const auto number = named_barriers + static_cast<std::uint32_t>(&step.warp - step.block.warps.data()) / 4;
  step.block.barriers[number].expected = 4 * lanes_per_warp;
  step.block.barriers[number].arrived += std::popcount(step.active);
  wait(step, Wait::block, number);
  release_barriers(step.block);
}

// BMOV saves a convergence barrier around a call, and puts it back.
void move_convergence_barrier(Step& step) {
  auto& masks = step.warp.convergence_masks;
  if (const auto to = convergence_barrier(step.operand(0))) {
    masks[*to] = step.known_bits(step.operand(1));
  } else if (const auto from = convergence_barrier(step.operand(1))) {
    step.for_each_lane([&] { step.write(step.operand(0).reg, {masks[*from]}); });
  }
}

void leave_convergence_barrier(Step& step) {
  step.for_each_lane([&] {
    if (is_taken(step)) step.warp.convergence_masks[named_convergence_barrier(step)] &= ~(1U << step.lane_number);
  });
  release_within(step.warp);
}

}  // namespace

Execute control_executor(const sass::Instruction& instruction) {
  using Kind = sass::Kind;
  // cuBLAS has it where other code has a barrier.
  if (instruction.text == "WARPGROUP.WAIT") return wait_for_warpgroup;
  switch (instruction.traits.kind) {
    case Kind::branch:
    case Kind::absolute_branch:
    case Kind::indirect_branch:
    case Kind::call:
    case Kind::return_from_call:
    case Kind::exit: return transfer;
    case Kind::trap: return [](Step& step) { step.give_up("the replay meets a trap"); };
    case Kind::diverge:
      return [](Step& step) { step.warp.convergence_masks[named_convergence_barrier(step)] = step.active; };
    case Kind::reconverge: return [](Step& step) { wait(step, Wait::convergence, named_convergence_barrier(step)); };
    case Kind::leave_convergence: return leave_convergence_barrier;
    case Kind::move_convergence: return move_convergence_barrier;
    case Kind::warp_sync:
      return [](Step& step) { wait(step, Wait::warp, step.has("ALL") ? ~0U : step.known_bits(step.operand(0))); };
    case Kind::block_barrier: return arrive_at_block_barrier;
    case Kind::cluster_arrive: return [](Step& step) { ++step.warp.cluster_arrivals; };
    case Kind::cluster_wait: return [](Step& step) { wait(step, Wait::cluster); };
    case Kind::sleep: return [](Step& step) { wait(step, Wait::yielded); };
    default: return nullptr;
  }
}

void release_within(ReplayWarp& warp) {
  const auto live = warp.live();
  std::array<std::uint32_t, 16> converged{};
  std::uint32_t synchronised = 0;
  for (std::uint32_t at = 0; at < lanes_per_warp; ++at) {
    const auto& lane = warp.lanes[at];
    if (lane.wait == Wait::convergence) converged[lane.wait_detail] |= 1U << at;
    if (lane.wait == Wait::warp) synchronised |= 1U << at;
  }
  for (auto& lane : warp.lanes) {
    if ((lane.wait == Wait::convergence &&
         (warp.convergence_masks[lane.wait_detail] & live & ~converged[lane.wait_detail]) == 0) ||
        (lane.wait == Wait::warp && (lane.wait_detail & live & ~synchronised) == 0))
      lane.wait = Wait::none;
  }
}

void release_barriers(Block& block) {
  std::uint32_t live = 0;
  for (const auto& warp : block.warps) live += std::popcount(warp.live());
  for (std::uint32_t number = 0; number < block.barriers.size(); ++number) {
    auto& barrier = block.barriers[number];
    if (barrier.arrived == 0 || barrier.arrived < std::min(barrier.expected.value_or(live), live)) continue;
    barrier.arrived = 0;
    for (auto& warp : block.warps) {
      for (auto& lane : warp.lanes) {
        if (lane.wait == Wait::block && lane.wait_detail == number) lane.wait = Wait::none;
      }
    }
  }
}

}  // namespace warpsight::nan
