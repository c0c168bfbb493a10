#include "debugger/diagnosis/processes/host_waits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/processes/process_state.hpp"

namespace warpsight::processes {
namespace {

std::string launched_on(const QueuedWork& work) {
  return fmt::format("{} was launched on {}{}", sass::short_name(work.kernel), describe_stream(work.stream),
                     at_place(work.queued_at));
}

bool polls_global_memory(const Report& report) {
  return report.hang && std::ranges::any_of(report.hang->groups, [](const WaitGroup& group) {
           return group.state == WaitState::spinning && (!group.polled || group.polled->space == MemorySpace::global);
         });
}

// All later work is held up by a kernel that never ends, so a finding needs a sign that this launch is the awaited one:
// it is given the polled memory, or it was put on another stream in order to run alongside.
void add_launch_that_cannot_start(Report& report, const JobProcess& process) {
  if (!process.kernel || !process.kernel->stream || !polls_global_memory(report)) return;
  const auto running = sass::short_name(process.kernel->name);
  for (const auto& work : process.queued) {
    if (work.kind != WorkKind::kernel || work.kernel == process.kernel->name) continue;
    const auto later = sass::short_name(work.kernel);
    const auto launch = launched_on(work) + (work.gets_polled_memory ? " with the polled memory" : "");
    if (work.stream == process.kernel->stream && work.gets_polled_memory) {
      report.causes.push_back(
          {CauseId::launch_cannot_start,
           fmt::format("{}, but can't start before {} has ended, which is on the same stream.", launch, running)});
      report.next_steps = {
          fmt::format("If {} waits for {}, launch them in the other order, or on different streams.", running, later)};
      return;
    }
    if (work.stream != process.kernel->stream && work.first_launch && process.loads_lazily &&
        (work.gets_polled_memory || work.in_launch_call)) {
      report.causes.push_back({CauseId::launch_cannot_start,
                               fmt::format("{}, but can't start. This is its first launch: CUDA loads a kernel's code "
                                           "only then, and the load waits for {} to end.",
                                           launch, running)});
      report.next_steps = {
          fmt::format("If {0} waits for {1}, set CUDA_MODULE_LOADING=EAGER, or launch {1} once "
                      "before {0} starts.",
                      running, later)};
      return;
    }
  }
}

// Ranks also wait for each other in kernels of their own, which poll memory that a peer writes.
void consider_other_ranks(Report& report, const JobProcess& process, const std::vector<JobProcess>& job) {
  if (process.world_size <= 1 || !report.causes.empty() || !polls_global_memory(report)) return;
  for (const auto& other : job) {
    if (other.is_helper || other.rank == process.rank || (other.kernel && other.kernel->stalled)) continue;
    report.processes.push_back(other);
    const auto reason = reason_to_expect_progress(other);
    if (!reason || report.hang->progress.progress != Progress::stalled) continue;
    report.title = "Slow or hung";
    report.hang->progress.progress = Progress::busy;
    report.evidence.push_back(fmt::format("It may be waiting for {}: {}.", name_processes({&other}), *reason));
  }
}

const QueuedWork* oldest_of_kind(const JobProcess& process, WorkKind kind) {
  const auto found = std::ranges::find(process.queued, kind, &QueuedWork::kind);
  return found != process.queued.end() ? &*found : nullptr;
}

const ThreadState* callback_thread(const JobProcess& process) {
  const auto found = std::ranges::find_if(process.threads, &ThreadState::in_callback);
  return found != process.threads.end() ? &*found : nullptr;
}

// Returns whether that explains the wait.
bool add_callback(Report& report, const JobProcess& process, const ThreadState& waiter) {
  const auto* const callback = callback_thread(process);
  if (callback == nullptr) return false;
  const auto count = std::ranges::count(process.queued, WorkKind::host_function, &QueuedWork::kind);
  const auto queued_at = count == 1 ? at_place(oldest_of_kind(process, WorkKind::host_function)->queued_at) : "";
  const auto subject = queued_at.empty() ? "a host callback" : "the host callback that was queued" + queued_at;
  if (callback->waits_for_gil && waiter.holds_gil) {
    report.verdict += " and holds the GIL, which a host callback needs";
    report.causes.push_back({CauseId::callback_blocked,
                             fmt::format("The stream waits for {}. The callback waits for the GIL, which {} holds "
                                         "until the stream is done.",
                                         subject, name_thread(process, waiter))});
    report.next_steps.push_back(fmt::format("Release the GIL around {}.", waiter.cuda_call));
  } else if (callback->waits_for_gil) {
    report.verdict += ", and a host callback waits for the GIL";
    report.causes.push_back({CauseId::callback_blocked,
                             fmt::format("The stream waits for {}, and the callback waits for the GIL.", subject)});
    report.next_steps.push_back(fmt::format("Check that the GIL is released around {}.", waiter.cuda_call));
  } else if (callback->is_blocked()) {
    report.verdict += ", and a host callback is blocked" + at_place(callback->stack);
    report.causes.push_back({CauseId::callback_blocked, fmt::format("The stream waits for {}, and the callback {}.",
                                                                    subject, describe_activity(*callback))});
    report.next_steps.push_back(
        fmt::format("Check whether {} holds a lock that the callback needs.", name_thread(process, waiter)));
  } else {
    report.evidence.push_back(fmt::format("The stream waits for {}.", subject));
  }
  return true;
}

bool add_value_wait(Report& report, const JobProcess& process) {
  const auto* const wait = oldest_of_kind(process, WorkKind::value_wait);
  if (wait == nullptr) return false;
  report.evidence.push_back(fmt::format("{} was told{} to wait for a value in memory.",
                                        capitalised(describe_stream(wait->stream)), at_place(wait->queued_at)));
  report.next_steps.emplace_back("Find who should write that value, and why it hasn't.");
  return true;
}

// How a wait for one stream comes to depend on the work of another.
void add_event_wait(Report& report, const JobProcess& process) {
  const auto* const waiter = leading_thread(process);
  if (waiter == nullptr || !waiter->stream || (process.kernel && process.kernel->stream == waiter->stream)) return;
  const auto wait = std::ranges::find_if(process.queued, [&](const QueuedWork& work) {
    return work.kind == WorkKind::event_wait && work.stream == waiter->stream;
  });
  if (wait == process.queued.end()) return;
  report.evidence.push_back(fmt::format("{} waits for {}, which was told{} to wait for an event.",
                                        capitalised(name_thread(process, *waiter)), describe_stream(wait->stream),
                                        at_place(wait->queued_at)));
}

// A sentence. Empty if nothing can end the wait.
std::optional<std::string> why_idle_wait_may_end(const JobProcess& process, const std::vector<JobProcess>& job) {
  if (const auto reason = reason_to_expect_progress(process)) return fmt::format("It may only be slow: {}.", *reason);
  const auto* const callback = callback_thread(process);
  if (callback != nullptr && (callback->waits_for_gil || !waits_for_helpers(process))) return std::nullopt;
  for (const auto& other : job) {
    if (const auto reason = reason_to_expect_progress(other)) {
      return fmt::format("It may be waiting for {}: {}.", name_processes({&other}), *reason);
    }
  }
  if (callback == nullptr && process.world_size > 1) return "It may be waiting for another rank.";
  if (callback == nullptr && oldest_of_kind(process, WorkKind::copy) != nullptr) return "Copies may be in progress.";
  return std::nullopt;
}

}  // namespace

void add_host_waits(Report& report, const JobProcess& process, const std::vector<JobProcess>& job) {
  report.processes = {process};
  if (report.kind != ReportKind::hang) return;
  report.processes.front().suspect = true;
  add_event_wait(report, process);
  add_launch_that_cannot_start(report, process);
  consider_other_ranks(report, process, job);
}

Report diagnose_idle_gpu(const JobProcess& process, const std::vector<JobProcess>& job) {
  Report report{
      .kind = ReportKind::idle, .title = "Idle", .verdict = "no kernel is running on the GPU", .processes = {process}};
  for (const auto& helper : job) {
    const bool is_its_own = helper.is_helper && helper.parent == process.pid && helper.host == process.host;
    if (is_its_own && waits_for_helpers(process) && !helper.threads.empty()) report.processes.push_back(helper);
  }
  const auto* waiter = leading_thread(process);
  if (waiter == nullptr || waiter->cuda_call.empty() || process.is_advancing) return report;

  report.kind = ReportKind::hang;
  report.verdict = fmt::format("no kernel is running; {} waits in {}{}", name_thread(process, *waiter),
                               waiter->cuda_call, at_place(waiter->stack));
  add_event_wait(report, process);
  auto doubt = why_idle_wait_may_end(process, job);
  const bool explained = add_callback(report, process, *waiter) || add_value_wait(report, process);
  if (!doubt && !explained) doubt = "What the call waits for is not known. It may be a copy, or the driver's own work.";
  if (doubt) {
    report.evidence.push_back(*doubt);
    report.causes.clear();
    report.next_steps.clear();
  }
  report.title = doubt ? "Slow or hung" : "Hang";
  report.hang = Hang{.progress = {doubt ? Progress::busy : Progress::stalled, 0, process.seconds_still}};
  report.processes.front().suspect = !doubt;
  return report;
}

}  // namespace warpsight::processes
