#include "debugger/session/shown_stack.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/warp_map.hpp"
#include "debugger/diagnosis/wording/wording.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight {
namespace {

// Null if the report does not say where this thread is.
const std::vector<Frame>* reported_frames(const Stop& stop, const GpuFocus& thread) {
  const auto* const report = stop.report.get();
  if (report == nullptr || report->kind == ReportKind::breakpoint) return nullptr;
  if (report->hang) {
    const auto* const group = group_of(*report->hang, thread.slot.device, thread.grid, thread.block, thread.thread);
    return group != nullptr && group->state != WaitState::computing ? &group->frames : nullptr;
  }
  if (stop.focus == Focus(thread)) return &report->frames;
  if (!report->culprit) return nullptr;
  const auto& culprit = *report->culprit;
  const auto is_it = [&](const GuiltyThread& guilty) {
    return guilty.place.slot == thread.slot && guilty.place.lane == thread.lane;
  };
  const bool ran_it = culprit.warp == thread.slot && culprit.present.has(thread.lane);
  return ran_it || std::ranges::any_of(culprit.threads, is_it) ? &report->frames : nullptr;
}

}  // namespace

InlineChains inline_chains(Session& session, const GpuFocus& thread) {
  constexpr std::size_t most_levels = 16;
  const auto frames = stack_of(session, thread);
  InlineChains chains;
  if (std::ranges::any_of(frames, &Frame::inlined)) return chains;
  const auto snapshot = session.snapshot();
  for (std::size_t level = 0; level < std::min(frames.size(), most_levels); ++level) {
    const auto pc = frames[level].pc;
    if (!pc || chains.contains(*pc)) continue;
    // A return address lies after its call.
    chains[*pc] =
        session.disassembler().stack(*snapshot, thread.slot.device, *pc - (level > 0 ? sass::instruction_size : 0));
  }
  return chains;
}

std::vector<Frame> stack_with_inlined_calls(Session& session, const GpuFocus& thread) {
  const auto stack = stack_of(session, thread);
  const auto chains = inline_chains(session, thread);
  std::vector<Frame> shown;
  for (const auto& frame : stack) {
    const auto chain = chains.find(frame.pc.value_or(0));
    if (chain == chains.end() || chain->second.size() < 2) {
      shown.push_back(frame);
    } else {
      shown.insert(shown.end(), chain->second.begin(), chain->second.end());
    }
  }
  return shown;
}

std::vector<Frame> shown_stack(Session& session, const Focus& thread) {
  const auto* const gpu = std::get_if<GpuFocus>(&thread);
  const auto* const stop = session.stop();
  if (gpu == nullptr || stop == nullptr) return stack_of(session, thread);
  if (const auto* const frames = reported_frames(*stop, *gpu); frames != nullptr && !frames->empty()) {
    return {leading_frame(*frames), frames->data() + frames->size()};
  }
  auto stack = stack_with_inlined_calls(session, *gpu);
  // A step ends on a line of the user's, though its first instruction may be that of a call inlined there.
  const auto stepped_to = std::ranges::find(stack, place(stop->place), place);
  if (stop->kind == StopKind::step && stop->focus == thread && stepped_to != stack.end())
    stack.erase(stack.begin(), stepped_to);
  return stack;
}

Context context_of_shown_frame(Session& session, const Focus& thread, std::size_t index) {
  const auto shown = shown_stack(session, thread);
  const auto stack = stack_of(session, thread);
  if (shown == stack) return {thread, static_cast<int>(index)};
  const auto name_of_function = [](const Frame& frame) { return sass::short_name(frame.function); };
  for (; index < shown.size(); ++index) {
    // The two stacks end in the same kernel, so counting from there tells recursive calls apart.
    const auto name = name_of_function(shown[index]);
    const auto aligned = std::ssize(stack) - std::ssize(shown) + static_cast<std::ptrdiff_t>(index);
    if (aligned >= 0 && name_of_function(stack[aligned]) == name) return {thread, static_cast<int>(aligned)};
    const auto found = std::ranges::find(stack, name, name_of_function);
    if (found != stack.end()) return {thread, static_cast<int>(found - stack.begin())};
  }
  return {thread, std::max(0, static_cast<int>(stack.size()) - 1)};
}

std::vector<NotableThread> notable_threads(const Report& report, std::size_t limit) {
  std::vector<NotableThread> threads;
  if (report.hang) {
    for (const auto& group : report.hang->groups) {
      if (threads.size() == limit) break;
      threads.push_back({group.representative,
                         fmt::format("{} {} at {}{}", counted(group.thread_count, "thread"), describe_wait(group),
                                     describe_place(group), group.suspect ? " (suspect)" : "")});
    }
  } else if (report.culprit && report.kind != ReportKind::breakpoint) {
    for (const auto& guilty : report.culprit->threads) {
      if (threads.size() == limit) break;
      threads.push_back({guilty.place, "guilty"});
    }
  }
  return threads;
}

}  // namespace warpsight
