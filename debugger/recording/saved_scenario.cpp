#include "debugger/recording/saved_scenario.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/recording/commands.hpp"

namespace warpsight::recording {
namespace {

const Stop* stop_of(const SessionImage& image) {
  const auto* const stopped = std::get_if<Stopped>(&image.state);
  return stopped != nullptr ? &stopped->stop : nullptr;
}

const GpuFocus* thread_at_breakpoint(const SessionImage& image) {
  const auto* const stop = stop_of(image);
  return stop != nullptr && stop->breakpoint ? std::get_if<GpuFocus>(&stop->focus) : nullptr;
}

bool has_set_arguments(const Recording& recording, std::string_view arguments) {
  return std::ranges::any_of(recording.timeline, [&](const Happening& happening) {
    return happening.kind == Happening::Kind::action &&
           console_line(happening.text) == fmt::format("set args {}", arguments);
  });
}

bool selects(const BreakpointRequest& request, const GpuFocus& thread) {
  return request.block == thread.block && request.thread == thread.thread;
}

}  // namespace

bool SavedScenario::narrows(const BreakpointRequest& narrow, const BreakpointRequest& recorded) const {
  auto filled = recorded;
  if (!filled.block) filled.block = narrow.block;
  if (!filled.thread) filled.thread = narrow.thread;
  // An address changes from run to run, so the scenario has its line.
  if (filled.location.starts_with("*0x")) filled.location = narrow.location;
  return filled == narrow && std::ranges::any_of(recording_.stops, [&](const RecordedStop& stop) {
           const auto* const thread = thread_at_breakpoint(stop.image);
           return thread != nullptr && selects(narrow, *thread);
         });
}

bool SavedScenario::stands_for(const std::string& command, std::string_view recorded) {
  if (is_same_command(command, std::string(recorded))) return true;
  std::string_view arguments = command;
  const auto name = take_word(arguments);
  if (name != take_word(recorded)) return false;
  try {
    // The scenario names the program from its own folder.
    if (name == "file" || name == "open") return base_name(join(shell_split(arguments), " ")) == base_name(recorded);
    // A recorded session may have had the program's arguments from the command line.
    if ((name == "run" || name == "start") && recorded.empty()) return has_set_arguments(recording_, arguments);
    if (name != "break" && name != "tbreak") return false;
    const std::pair requests(parse_breakpoint(recorded), parse_breakpoint(arguments));
    if (!narrows(requests.second, requests.first)) return false;
    narrowed_.push_back(requests);
    return true;
  } catch (const Error&) {
    return false;
  }
}

const SessionImage* SavedScenario::outcome_of(std::size_t position) const {
  const auto stop = std::ranges::find(recording_.stops, position + 1, &RecordedStop::position);
  return stop != recording_.stops.end() ? &stop->image : nullptr;
}

bool SavedScenario::is_another_threads(const SessionImage& image) const {
  const auto* const thread = thread_at_breakpoint(image);
  if (thread == nullptr) return false;
  const auto hit = std::ranges::find(image.breakpoints, stop_of(image)->breakpoint, &Breakpoint::number);
  return hit != image.breakpoints.end() && std::ranges::any_of(narrowed_, [&](const auto& requests) {
           return requests.first.location == hit->request.location && !selects(requests.second, *thread);
         });
}

std::optional<std::vector<std::string>> SavedScenario::recorded_in_place_of(const std::string& command,
                                                                            std::size_t position) {
  std::string_view words = command;
  const auto name = take_word(words);
  const bool resumes = name == "continue" || name == "run";
  bool is_omitted = is_at_omitted_stop_;
  std::vector<std::string> commands;
  for (; position < recording_.timeline.size(); ++position) {
    const auto& recorded = recording_.timeline[position];
    if (!is_steering(recorded)) continue;
    commands.emplace_back(recorded.text);
    const auto* const outcome = outcome_of(position);
    const auto* const stop = outcome != nullptr ? stop_of(*outcome) : nullptr;
    const bool moved = outcome != nullptr && !recorded.text.starts_with("set ");
    if (moved && is_another_threads(*outcome)) {
      is_omitted = true;
      continue;
    }
    const bool is_step = moved && stop != nullptr && stop->kind == StopKind::step;
    const bool ends_omission = is_omitted && moved && !is_step;
    if (is_same_command(command, std::string(recorded.text)) && !is_omitted) break;
    if (!is_step && (stands_for(command, recorded.text) || (ends_omission && resumes))) {
      is_at_omitted_stop_ = is_omitted && !ends_omission;
      return commands;
    }
    // A step on the GPU is left out where its warp may be elsewhere on another run.
    is_omitted |= is_step && std::holds_alternative<GpuFocus>(stop->focus);
    if (!is_omitted || ends_omission) break;
  }
  return std::nullopt;
}

}  // namespace warpsight::recording
