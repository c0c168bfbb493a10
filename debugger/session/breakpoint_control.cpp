// Setting breakpoints, and deciding on the hits of those that name a block, a thread or a kernel.
//
// cuda-gdb tests a condition lane by lane on the host, which takes 15 s to reach block 4000 of 4096. A plain breakpoint
// stops once for a whole wave of warps, so we set one, and look for the wanted thread at each stop.

#include <algorithm>

#include "base/error.hpp"
#include "debugger/session/core.hpp"
#include "debugger/session/dialect.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight {
namespace {

// Cheap, where listing every warp of a full GPU is not.
bool is_resident(Session& session, BlockIndex block) {
  const auto reply = session.ask({}, mi::Command("-cuda-info-blocks kernel any block " + to_string(block))).get();
  return !reply.ok() || dialect::rows(reply).first();
}

std::vector<GpuFocus> threads_at(Session& session, const Breakpoint& breakpoint) {
  const auto& request = breakpoint.request;
  std::vector<GpuFocus> threads;
  if (breakpoint.places.empty() || (request.block && !is_resident(session, *request.block))) return threads;
  const auto gpu = session.snapshot();
  for (const auto& warp : gpu->warps()) {
    const bool is_there = std::ranges::count(breakpoint.places, std::optional(warp.pc), &Frame::pc) > 0;
    const auto* grid = gpu->grid_of(warp);
    if (!is_there || grid == nullptr || request.block.value_or(warp.block) != warp.block) continue;
    for (const auto lane : warp.active.lanes()) {
      if (request.thread && *request.thread != thread_of(warp, lane, *grid)) continue;
      threads.push_back(session.core().focus_of(warp, lane));
      if (request.condition.empty()) break;
    }
  }
  std::ranges::sort(threads);
  return threads;
}

std::optional<GpuFocus> wanted_thread_at(Session& session, const Breakpoint& breakpoint) {
  const auto threads = threads_at(session, breakpoint);
  const auto& condition = breakpoint.request.condition;
  if (condition.empty()) return threads.empty() ? std::nullopt : std::optional(threads.front());
  for (std::size_t start = 0; start < threads.size() && !session.interrupted(); start += lanes_per_warp) {
    std::vector<Future<mi::Reply>> answers;
    for (auto at = start; at < std::min<std::size_t>(threads.size(), start + lanes_per_warp); ++at) {
      answers.push_back(session.ask({threads[at]}, dialect::evaluation(fmt::format("({}) ? 1 : 0", condition))));
    }
    for (std::size_t at = 0; at < answers.size(); ++at) {
      const auto& answer = answers[at].get();
      if (!answer.ok()) {
        session.core().emit(Notice{
            fmt::format("Can't test the condition of breakpoint {}: {}", breakpoint.number, answer.error()), true});
      }
      if (answer["value"].text() != "0") return threads[start + at];
    }
  }
  return std::nullopt;
}

void count_hit(Session& session, Stop& stop, int number) {
  stop.breakpoint = number;
  auto& breakpoint = session.core().breakpoints.at(number);
  if (!is_ours_to_test(breakpoint.request)) return;
  ++breakpoint.hits;
  if (breakpoint.request.temporary) session.delete_breakpoint(number);
}

// What a breakpoint's commands print comes after *stopped, and they may resume the program.
// A query would wait behind a `continue` among them, and hold back all that is printed until then.
void let_commands_finish(Session& session) {
  const auto moves = session.moves();
  sleep_for(std::chrono::milliseconds(100));
  if (session.moves() != moves) return;
  const auto reply = session.core().gdb().ask({}, mi::Command("-list-features")).get();
  session.core().hear(mi::Record::parse('~' + mi::quote(reply.output)));
}

}  // namespace

bool Session::Core::claim_hit(Stop& stop) {
  if (stop.kind == StopKind::launch) {
    if (!breakpoints.wants_launches()) return true;  // The user has set cuda-gdb's own switch.
    const auto stack = stack_of(session, stop.focus);
    const auto* breakpoint = breakpoints.launch_breakpoint_for(stack.empty() ? "" : stack.back().function);
    if (breakpoint != nullptr) count_hit(session, stop, breakpoint->number);
    return breakpoint != nullptr;
  }

  const auto* hit = breakpoints.find(stop.breakpoint.value_or(0));
  const bool is_wanted = hit == nullptr || !is_ours_to_test(hit->request);
  const auto moves = resume_count;
  if (hit != nullptr && !hit->commands.empty()) let_commands_finish(session);
  if (resume_count != moves) return true;
  if (!cause.focus) return is_wanted;

  // cuda-gdb names one breakpoint, but resuming passes every one that any warp is at.
  auto candidates = breakpoints.all();
  std::ranges::stable_partition(candidates, [](const auto& breakpoint) { return is_ours_to_test(breakpoint.request); });
  for (const auto& breakpoint : candidates) {
    const auto& request = breakpoint.request;
    if (request.kind != BreakpointRequest::Kind::code || !request.enabled || (is_wanted && !is_ours_to_test(request)))
      continue;
    if (const auto thread = wanted_thread_at(session, breakpoint)) {
      context = {*thread};
      stop.focus = *thread;
      stop.place = stack_of(session, *thread, 1).at(0);
      count_hit(session, stop, breakpoint.number);
      return true;
    }
  }
  return is_wanted;
}

void Session::Core::update_launch_setting() {
  if (stops_on_launch == breakpoints.wants_launches()) return;
  stops_on_launch = !stops_on_launch;
  act(mi::Command(fmt::format("-gdb-set cuda break_on_launch {}", stops_on_launch ? "application" : "none")));
}

// A change made by MI sends no notification.
void Session::Core::refresh_breakpoints() {
  const auto list = act(mi::Command("-break-list"));
  for (const auto description : dialect::rows(list)) breakpoints.update(description, code_is_loaded());
  update_launch_setting();
  emit(StateChanged{});
}

Breakpoint Session::add_breakpoint(const BreakpointRequest& request) {
  if (request.kind == BreakpointRequest::Kind::code && stop() != nullptr) read_all_symbols();
  auto& core = *core_;
  core.require_not_running();
  core.gdb();
  const auto reply = core.act(insertion(request), context());
  if (!reply["bkpt"]) fail("cuda-gdb did not set the breakpoint. {}", reply.log);
  auto added = core.breakpoints.add(request, reply["bkpt"], core.code_is_loaded());
  core.update_launch_setting();
  core.emit(StateChanged{});
  return added;
}

void Session::delete_breakpoint(int number) {
  core_->require_not_running();
  core_->gdb();
  core_->act(mi::Command(fmt::format("-break-delete {}", core_->breakpoints.at(number).number)));
  core_->breakpoints.erase(number);
  core_->update_launch_setting();
  core_->emit(StateChanged{});
}

void Session::enable_breakpoint(int number, bool enabled) {
  core_->require_not_running();
  core_->gdb();
  core_->act(
      mi::Command(fmt::format("-break-{} {}", enabled ? "enable" : "disable", core_->breakpoints.at(number).number)));
  core_->refresh_breakpoints();
}

void Session::set_condition(int number, const std::string& condition) {
  core_->require_not_running();
  core_->gdb();
  auto& request = core_->breakpoints.at(number).request;
  if (request.kind == BreakpointRequest::Kind::launch) fail("A launch breakpoint takes only a pattern.");
  if (is_ours_to_test(request)) {
    request.condition = condition;
  } else {
    // Forced, since the names in it may belong to a kernel that is not loaded yet.
    const bool is_loaded = !core_->breakpoints.at(number).places.empty();
    core_->act(mi::Command::console(fmt::format("condition {}{} {}", is_loaded ? "" : "-force ", number, condition)));
  }
  core_->refresh_breakpoints();
}

}  // namespace warpsight
