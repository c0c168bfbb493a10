#include "debugger/unattended/hang_watch.hpp"

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "debugger/diagnosis/processes/process_state.hpp"
#include "debugger/unattended/gpu_use.hpp"
#include "debugger/unattended/python_stack.hpp"
#include "debugger/unattended/semaphore_checksum.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_stall_notices = 8;

const history::ProcessStatus* status_of(int process, const std::vector<history::ProcessStatus>& statuses) {
  const auto found = std::ranges::find(statuses, process, &history::ProcessStatus::process);
  return found != statuses.end() ? &*found : nullptr;
}

// "the main thread waits for another process at train.py:12; processes 812 and 813 sleep at data.py:30"
std::string describe_idle_job(const Report& report) {
  std::vector<std::string> clauses;
  for (const auto& group : processes::group_by_place(report.processes)) {
    const auto* const thread = processes::leading_thread(*group.front());
    if (thread == nullptr) continue;
    clauses.push_back(fmt::format("in {}, {} {}{}", processes::name_processes(group),
                                  processes::name_thread(*group.front(), *thread),
                                  processes::describe_activity(*thread), processes::at_place(thread->stack)));
  }
  return join(clauses, "; ");
}

bool lacks_ranks(const std::vector<JobProcess>& job) {
  const auto ranks = std::ranges::count_if(job, [](const auto& process) { return process.rank && !process.is_helper; });
  return std::ranges::any_of(job,
                             [&](const auto& process) { return !process.is_helper && process.world_size > ranks; });
}

}  // namespace

HangWatch::HangWatch(const RunRequest& request, const JobSetup& setup, const Scratch& scratch, Job& job,
                     DumpStore& store)
    : request_(request),
      setup_(setup),
      scratch_(scratch),
      job_(job),
      store_(store),
      limit_(request.hang_after.value()) {}

std::optional<Failures> HangWatch::poll(const std::vector<history::ProcessStatus>& statuses) {
  if (Clock::now() < next_reading_) return std::nullopt;
  next_reading_ = Clock::now() + std::clamp<Duration>(limit_ / 4, 250ms, 10s);
  const auto processes = job_.processes();
  const auto heartbeats = read_heartbeats(processes, statuses);
  if (!heartbeats.empty() && !at_last_evidence_.empty() &&
      std::ranges::all_of(heartbeats, [&](const auto& now) { return at_last_evidence_[now.first] != now.second; })) {
    store_.remove_evidence();
    at_last_evidence_.clear();
  }
  const auto due = timer_.update(heartbeats, Clock::now());
  if (due.empty()) return std::nullopt;

  const auto started = Clock::now();
  const int interrupts = job_.interrupts();
  auto plan = plan_inspection(processes, heartbeats, due, statuses);
  plan.abandoned = [&] { return job_.interrupts() != interrupts || job_.exited().ready(); };
  auto inspection = inspect_job(request_.debugger, plan);
  std::vector<int> attached;
  for (const auto& process : inspection.attached) attached.push_back(process->pid());
  auto failures = judge(std::move(inspection));
  // A debugger keeps SIGINT for itself.
  if (job_.interrupts() != interrupts && !failures) job_.signal(attached, SIGINT);
  timer_.rest(attached.empty() ? Duration() : Clock::now() - started - plan.window, Clock::now());
  if (store_.has_evidence()) at_last_evidence_ = heartbeats;
  return failures;
}

Heartbeats HangWatch::read_heartbeats(const std::vector<int>& processes,
                                      const std::vector<history::ProcessStatus>& statuses) {
  Heartbeats heartbeats;
  std::vector<int> without_library;
  for (const int process : processes) {
    const auto* const status = status_of(process, statuses);
    if (status == nullptr) {
      without_library.push_back(process);
    } else if (status->has_context) {
      heartbeats[process] = std::to_string(status->progress);
    }
  }
  heartbeats.merge(semaphore_checksums(*request_.debugger.machine, without_library));
  return heartbeats;
}

bool HangWatch::gpu_is_idle(int process, const std::vector<history::ProcessStatus>& statuses) const {
  if (const auto* const status = status_of(process, statuses)) {
    if (!status->calls.empty()) return false;
    const auto history = read_history(request_.debugger.machine, setup_.history_folder, process);
    if (history && history->unfinished().empty()) return true;
  }
  return !gpu_may_be_busy(*request_.debugger.machine, process);
}

// Attaching pauses a process, so it is done only if some process may be waiting for its GPU.
JobInspectionRequest HangWatch::plan_inspection(const std::vector<int>& processes, const Heartbeats& heartbeats,
                                                const std::vector<int>& due,
                                                const std::vector<history::ProcessStatus>& statuses) {
  JobInspectionRequest plan{.processes = processes,
                            .history_folder = setup_.history_folder,
                            .window = std::min<Duration>(limit_, 10s),
                            .python_main_thread = [this](int process) {
                              return request_python_stack(*request_.debugger.machine, scratch_, job_, process);
                            }};
  std::set<int> still;
  for (const auto& [process, heartbeat] : heartbeats) {
    const bool has_moved = heartbeat && timer_.still_for(process, Clock::now()) < limit_ / 2;
    (has_moved ? plan.known_to_advance : still).insert(process);
  }
  for (const int process : still) {
    if (gpu_is_idle(process, statuses)) plan.known_idle.insert(process);
  }
  const bool all_idle = std::ranges::all_of(due, [&](int process) { return plan.known_idle.contains(process); });
  if (all_idle || setup_.obstacle_to_attach) still.clear();
  // After a debugger has been attached, the driver writes no dump of a fault.
  if (setup_.obstacle_to_live) std::erase_if(still, [&](int process) { return plan.known_idle.contains(process); });
  plan.wants_debugger = [still](int process) { return still.contains(process); };
  return plan;
}

std::optional<Failures> HangWatch::judge(JobInspection inspection) {
  Failures failures;
  for (auto& observed : inspection.observed) {
    observed.process.seconds_still =
        std::chrono::duration<double>(timer_.still_for(observed.process.pid, Clock::now())).count();
    failures.job.push_back(observed.process);
  }
  const auto reports = diagnose_job(std::move(inspection.observed));
  failures.is_hang = std::ranges::any_of(reports, is_confirmed_hang);
  for (const auto& report : reports) {
    if (is_confirmed_hang(report) || (!report.hang && report.kind != ReportKind::idle)) {
      failures.reports.push_back(report);
    }
  }
  for (auto& process : inspection.attached) {
    const int pid = process->pid();
    if (process->has_faulted()) failures.faulted.push_back(pid);
    if (failures.is_hang || process->has_faulted()) {
      failures.attached.push_back(std::move(process));
      continue;
    }
    process->release();
    if (!setup_.obstacle_to_live) continue;
    tell_once(name_of_process(pid), fmt::format("Process {} was checked for a hang, which has turned off its dumps. A "
                                                "longer --hang-after avoids that.",
                                                pid));
  }
  if (!failures.is_hang) {
    const auto running = job_.processes();
    for (const auto& [pid, problem] : inspection.problems) {
      if (std::ranges::count(running, pid) == 0) continue;
      tell_once(problem, fmt::format("Process {} may be hung, but is left running, since that can't be confirmed: {}",
                                     pid, problem));
    }
    if (failures.reports.empty()) tell_of_stall(reports, failures.job);
    failures.job.clear();
  }
  return failures.reports.empty() && failures.faulted.empty() ? std::nullopt : std::optional(std::move(failures));
}

void HangWatch::tell_of_stall(const std::vector<Report>& reports, const std::vector<JobProcess>& job) {
  if (job_.exited().ready()) return;
  const bool any_advances = std::ranges::any_of(job, &JobProcess::is_advancing);
  for (const auto& report : reports) {
    if (report.kind == ReportKind::idle && !any_advances) {
      const auto where = describe_idle_job(report);
      tell_once(where, fmt::format("The GPU has been idle for {:.0f} s: {}. The job runs on.",
                                   report.processes.front().seconds_still, where));
    } else if (report.kind == ReportKind::hang && report.hang->progress.progress == Progress::busy) {
      const auto doubt =
          report.hang->groups.empty() && !report.evidence.empty() ? report.evidence.back() : "It may only be slow.";
      tell_once(report.verdict, fmt::format("The job seemed stuck: {}. {} It runs on.", report.verdict, doubt));
    }
  }
  // The ranks on this machine can't be judged alone.
  if (request_.keeps_dumps && lacks_ranks(job) && !std::ranges::all_of(job, &JobProcess::is_advancing)) {
    const auto file = store_.keep_evidence(job);
    tell_once("evidence", fmt::format("Where this machine's ranks are is in {}. Give 'warpsight explain' such files of "
                                      "all the job's machines.",
                                      file.string()));
  }
}

void HangWatch::tell_once(const std::string& topic, const std::string& text) {
  if (told_.size() < most_stall_notices && told_.insert(topic).second) request_.notice(text);
}

}  // namespace warpsight
