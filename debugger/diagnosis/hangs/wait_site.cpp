#include "debugger/diagnosis/hangs/wait_site.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/diagnosis/hangs/instruction_roles.hpp"

namespace warpsight::hangs {
namespace {

constexpr std::size_t longest_approach = 48;
constexpr std::size_t longest_overrun = 512;

bool is_own_syncwarp(CodePoint point) {
  return point.instruction().is(sass::Kind::warp_sync) &&
         contains(point.function->frames_at(point.instruction().address).front().function, "syncwarp");
}

bool on_one_line(CodePoint a, CodePoint b) {
  const auto line = [](CodePoint point) {
    return place(point.function->frames_at(point.instruction().address).front());
  };
  return !line(a).empty() && line(a) == line(b);
}

// The compiler gathers a warp's lanes before a barrier or a shuffle. To the programmer, lanes held there wait at that.
CodePoint reason_to_converge(CodePoint convergence) {
  const auto& function = *convergence.function;
  std::optional<CodePoint> collective;
  CodePoint at = convergence;
  for (std::size_t step = 0; step < longest_approach; ++step) {
    const auto& instruction = at.instruction();
    if (barrier_state(instruction) && (!collective || on_one_line(convergence, at))) return at;
    if (is_own_syncwarp(at)) return collective.value_or(at);
    if (instruction.is(sass::Kind::warp_sync) && !collective) convergence = at;
    if (instruction.is_collective() && convergence.instruction().is(sass::Kind::warp_sync) && !collective)
      collective = at;
    const auto next = function.flow.next(at.index);
    if (next.size() != 1 || instruction.is_call() || is_store(instruction) || is_atomic(instruction)) break;
    at.index = next.front();
  }
  return collective.value_or(convergence);
}

WaitSite site_at(WaitState state, CodePoint point, const std::vector<Address>& returns) {
  return {.state = state, .pc = point.instruction().address, .returns = returns};
}

WaitSite loop_site(const sass::Loop& loop, const LoopFacts& facts, std::span<const Address> callers) {
  WaitSite site{.state = facts.state,
                .pc = facts.anchor.back().instruction().address,
                .facts = &facts,
                .function_of_loop = facts.anchor.front().function,
                .loop = &loop,
                .loop_depth = callers.size()};
  for (auto call = facts.anchor.rbegin() + 1; call != facts.anchor.rend(); ++call) {
    site.returns.push_back(call->instruction().address + sass::instruction_size);
  }
  site.returns.insert(site.returns.end(), callers.begin(), callers.end());
  return site;
}

// The innermost loop on the stack, unless that is only a pause or a scan within one that polls.
std::optional<WaitSite> enclosing_loop(CodeMap& code, Loops& loops, Address pc, std::span<const Address> returns) {
  std::optional<WaitSite> innermost;
  for (std::size_t depth = 0; depth <= returns.size(); ++depth) {
    const auto point = code.point_at(depth == 0 ? pc : returns[depth - 1] - sass::instruction_size);
    if (!point) continue;
    const auto& flow = point->function->flow;
    for (const auto* loop = flow.loop_of(point->index); loop != nullptr;
         loop = loop->parent ? &flow.loops()[*loop->parent] : nullptr) {
      const auto& facts = loops.facts(*point, *loop);
      if (facts.polls_something()) return loop_site(*loop, facts, returns.subspan(depth));
      if (!innermost) innermost = loop_site(*loop, facts, returns.subspan(depth));
      if (facts.works || !(facts.counted || facts.timed)) return innermost;
    }
  }
  return innermost;
}

}  // namespace

std::optional<WaitState> barrier_state(const sass::Instruction& instruction) {
  if (instruction.is(sass::Kind::cluster_wait)) return WaitState::cluster_barrier;
  if (!instruction.is(sass::Kind::block_barrier) || instruction.has("ARV") || instruction.has("RESULT"))
    return std::nullopt;
  const auto numbers = barrier_operands(instruction);
  const bool whole_block = numbers.empty() || (numbers.size() == 1 && numbers[0]->value == 0 &&
                                               numbers[0]->kind == sass::Operand::Kind::immediate);
  return whole_block ? WaitState::block_barrier : WaitState::named_barrier;
}

std::optional<CodePoint> barrier_behind(CodePoint here) {
  if (here.instruction().is(sass::Kind::cluster_wait)) return here;
  const auto& function = *here.function;
  // In a loop, a thread that is at arithmetic has more likely been let go.
  const bool runs_on = function.flow.loop_of(here.index) != nullptr && here.instruction().traits.is_simple;
  for (CodePoint at = here; at.index > 0 && here.index - at.index < (runs_on ? 1 : longest_overrun);) {
    --at.index;
    const auto& instruction = at.instruction();
    if (instruction.is(sass::Kind::block_barrier) && barrier_state(instruction)) return at;
    if (!can_overrun_barrier(instruction)) break;
  }
  return std::nullopt;
}

bool WaitSite::loop_holds(std::size_t instruction) const {
  return std::ranges::binary_search(loop->blocks, function_of_loop->flow.block_of(instruction));
}

bool is_packed_barrier(const sass::Instruction& instruction) {
  const auto numbers = barrier_operands(instruction);
  return instruction.is(sass::Kind::block_barrier) && numbers.size() == 2 &&
         numbers[0]->is(sass::RegisterFile::general) && numbers[1]->is(sass::RegisterFile::general) &&
         numbers[0]->reg == numbers[1]->reg;
}

PossibleSites locate(CodeMap& code, Loops& loops, Address pc, const std::vector<Address>& returns, bool diverged) {
  const auto here = code.point_at(pc);
  PossibleSites found{
      .running = {.state = here ? WaitState::computing : WaitState::unknown, .pc = pc, .returns = returns}};
  if (const auto loop = enclosing_loop(code, loops, pc, returns)) found.running = *loop;
  if (!here) return found;

  const auto& next = here->instruction();
  const CodePoint before{here->function, here->index - std::min<std::size_t>(here->index, 1)};
  if (diverged && next.is(sass::Kind::warp_sync, sass::Kind::reconverge)) {
    const auto purpose = reason_to_converge(*here);
    found.blocked = site_at(barrier_state(purpose.instruction()).value_or(WaitState::warp_sync), purpose, returns);
    found.is_ahead = true;
  } else if (const auto barrier = barrier_behind(*here)) {
    found.blocked = site_at(*barrier_state(barrier->instruction()), *barrier, returns);
  } else if (next.is(sass::Kind::grid_wait)) {
    found.blocked = site_at(WaitState::dependency, *here, returns);
  } else if (!found.running.is_idle_loop() && before.instruction().is(sass::Kind::sleep)) {
    found.blocked = site_at(WaitState::sleeping, before, returns);
  } else if (!found.running.is_idle_loop() && is_mbarrier_test(before.instruction())) {
    found.blocked = site_at(WaitState::mbarrier, before, returns);  // A first try, before the loop.
  }
  return found;
}

}  // namespace warpsight::hangs
