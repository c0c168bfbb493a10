// One expression in many threads.

#include <algorithm>
#include <map>
#include <utility>
#include <variant>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/stack.hpp"
#include "debugger/session/unset_variables.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

// The level at which this stack runs the call that `level` of `model` runs.
std::optional<int> matching_level(const std::vector<Frame>& stack, const std::vector<Frame>& model, int level) {
  if (std::cmp_greater_equal(level, model.size())) return level;
  const auto& function = model[level].function;
  const int aligned = level + static_cast<int>(stack.size()) - static_cast<int>(model.size());
  if (aligned >= 0 && stack[aligned].function == function) return aligned;
  const auto found = std::ranges::find(stack, function, &Frame::function);
  return found != stack.end() ? std::optional<int>(found - stack.begin()) : std::nullopt;
}

GpuFocus gpu_thread_of(Session& session, const Context& context) {
  session.require_stopped();
  if (const auto* const thread = std::get_if<GpuFocus>(&context.focus)) return *thread;
  fail("The focus is on the host. Move it with 'cuda block B thread T', or stop in a kernel with 'break launch'.");
}

ThreadValue thread_value(const LaneState& thread, const gdb::Evaluation& result, int frame) {
  if (const auto* const refusal = std::get_if<Refusal>(&result))
    return {thread.focus, thread.active, refusal->what(), true, refusal->kind(), frame};
  return {.thread = thread.focus, .active = thread.active, .value = std::get<std::string>(result), .frame = frame};
}

enum class ValuesFor { show, search };

// The level of `stack` at which the expression means what it does at `frame` of `model`, or else why it has no value.
std::variant<int, std::string> level_or_reason(DeviceId device, const std::vector<Frame>& stack,
                                               const std::vector<Frame>& model, int frame, UnsetVariables& unset,
                                               ValuesFor use) {
  const auto level = matching_level(stack, model, frame);
  if (!level && unset.names_variables()) return fmt::format("not in {}", model[frame].function);
  if (!level) return frame;
  // Where the user's own thread is, `print` would show the same.
  const bool is_beside = use == ValuesFor::show && std::cmp_less(*level, stack.size()) &&
                         std::cmp_less(frame, model.size()) && stack[*level].line == model[frame].line;
  if (const auto name = is_beside ? std::nullopt : unset.find(device, stack, *level))
    return fmt::format("{} is not set yet at line {}", *name, stack[*level].line.value_or(0));
  return *level;
}

// Threads that have diverged may be in another call, where the same name means something else. So their stacks are
// fetched along with the values, one for each place, and the few that differ are asked again in the right frame.
std::vector<ThreadValue> evaluate_in(Session& session, const Context& here, const std::vector<LaneState>& threads,
                                     const std::string& expression, char format, UnsetVariables& unset, ValuesFor use) {
  if (has_side_effects(expression)) fail("That would change every thread. Use 'set var' in one, or == to compare.");
  const auto own = std::ranges::find(threads, std::get<GpuFocus>(here.focus), &LaneState::focus);
  const bool together = use == ValuesFor::show && own != threads.end() &&
                        std::ranges::count(threads, own->pc, &LaneState::pc) == std::ssize(threads);
  std::vector<Context> contexts;
  std::map<Address, Future<std::vector<Frame>>> stacks;
  Tasks tasks;
  for (const auto& thread : threads) {
    contexts.push_back({thread.focus, here.frame});
    if (together || stacks.contains(thread.pc)) continue;
    stacks[thread.pc] = tasks.spawn([&] { return stacks_of(session, {thread.focus}).front(); });
  }
  // In a task, so that the debug information is read while cuda-gdb evaluates.
  const auto found_levels = tasks.spawn([&] {
    std::vector<std::variant<int, std::string>> levels(threads.size(), here.frame);
    if (together) return levels;
    const auto model = own != threads.end() ? stacks[own->pc].get() : stack_of(session, here.focus);
    std::ranges::transform(threads, levels.begin(), [&](const LaneState& thread) {
      return level_or_reason(thread.focus.slot.device, stacks[thread.pc].get(), model, here.frame, unset, use);
    });
    return levels;
  });
  // A search waits for the levels, since asking all of a full GPU for values that aren't set takes over a minute.
  if (use == ValuesFor::search) contexts.clear();
  const auto results = gdb::evaluate(session.link(), contexts, expression, format);
  const auto& levels = found_levels.get();
  std::vector<ThreadValue> values(threads.size());
  std::vector<std::size_t> again;
  std::vector<Context> other_frames;
  for (std::size_t at = 0; at < threads.size(); ++at) {
    const auto* const level = std::get_if<int>(&levels[at]);
    if (level == nullptr) {
      values[at] = {threads[at].focus, threads[at].active, std::get<std::string>(levels[at]), true};
    } else if (*level == here.frame && at < results.size()) {
      values[at] = thread_value(threads[at], results[at], here.frame);
    } else {
      again.push_back(at);
      other_frames.push_back({threads[at].focus, *level});
    }
  }
  for (std::size_t at = 0; const auto& result : gdb::evaluate(session.link(), other_frames, expression, format)) {
    values[again[at]] = thread_value(threads[again[at]], result, other_frames[at].frame);
    ++at;
  }
  return values;
}

std::vector<LaneState> lanes_in(Session& session, Snapshot& gpu, std::span<const Warp> warps) {
  std::vector<LaneState> lanes;
  const auto pcs = gpu.lane_pcs(warps);
  for (std::size_t at = 0; at < warps.size(); ++at) {
    for (const auto lane : warps[at].valid.lanes()) {
      lanes.push_back({session.thread_at(warps[at], lane), warps[at].active.has(lane), pcs[at].at(number(lane))});
    }
  }
  return lanes;
}

std::vector<Warp> warps_in_order(Snapshot& gpu) {
  auto warps = gpu.warps();
  std::ranges::sort(warps, {},
                    [](const Warp& warp) { return std::tuple(warp.slot.device, warp.grid, warp.block, warp.rank); });
  return warps;
}

}  // namespace

std::vector<ThreadValue> evaluate_in_warp(Session& session, const Context& context, const std::string& expression,
                                          char format) {
  const auto here = context;  // It may be the session's own, which changes while we wait.
  const auto epoch = session.epoch();
  const auto lanes = lanes_of(session, gpu_thread_of(session, here));
  if (session.epoch() != epoch) fail("The program has moved on.");
  UnsetVariables unset(session, expression);
  return evaluate_in(session, here, lanes, expression, format, unset, ValuesFor::show);
}

std::vector<ThreadValue> evaluate_in_block(Session& session, const Context& context, const std::string& expression,
                                           char format) {
  const auto here = context;
  const auto focus = gpu_thread_of(session, here);
  const auto gpu = session.snapshot();
  auto warps = warps_in_order(*gpu);
  std::erase_if(warps, [&](const Warp& warp) {
    return warp.slot.device != focus.slot.device || warp.grid != focus.grid || warp.block != focus.block;
  });
  UnsetVariables unset(session, expression);
  return evaluate_in(session, here, lanes_in(session, *gpu, warps), expression, format, unset, ValuesFor::show);
}

std::optional<Context> find_thread(Session& session, const Context& context, const std::string& condition) {
  constexpr std::size_t warps_at_once = 4;
  const auto here = std::holds_alternative<GpuFocus>(context.focus) ? context : Context{session.resolve({})};
  const auto gpu = session.snapshot();
  const auto warps = warps_in_order(*gpu);
  std::size_t untested = 0;
  std::size_t tested = 0;
  ThreadValue failure;
  UnsetVariables unset(session, condition);
  for (std::size_t start = 0; start < warps.size(); start += warps_at_once) {
    if (session.interrupted()) fail("Interrupted after {}, with no match.", counted(tested, "thread"));
    const auto batch = std::span(warps).subspan(start, std::min(warps_at_once, warps.size() - start));
    for (const auto& value : evaluate_in(session, here, lanes_in(session, *gpu, batch), gdb::truth_of(condition), 0,
                                         unset, ValuesFor::search)) {
      if (!value.failed && value.value == "1") return Context{value.thread, value.frame};
      ++(value.failed ? untested : tested);
      if (value.failed) failure = value;
    }
    const bool is_mistyped = failure.failure == Refusal::Kind::unknown_name || failure.failure == Refusal::Kind::syntax;
    if (tested == 0 && is_mistyped) throw Error(failure.value);
  }
  if (untested > 0)
    fail("No match in {}. It could not be tested in {} more: {}", counted(tested, "thread"), with_commas(untested),
         failure.value);
  return std::nullopt;
}

}  // namespace warpsight
