#include "debugger/unattended/run.hpp"

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "debugger/history/annotate.hpp"
#include "debugger/unattended/attached_process.hpp"
#include "debugger/unattended/job.hpp"
#include "debugger/unattended/nan_run.hpp"
#include "debugger/unattended/supervisor.hpp"

namespace warpsight {
namespace {

void add_library_for_bounds(const RunRequest& request, Scratch& scratch, Invocation& invocation) {
  try {
    std::ranges::move(history::install_library_for_sanitizer(*request.debugger.machine, scratch),
                      std::back_inserter(invocation.environment));
  } catch (const Error& error) {
    request.notice(fmt::format("The bounds of PyTorch's tensors won't be checked. {}", error.what()));
  }
}

// compute-sanitizer's records don't name their process, but it ends the context of the one that it stops.
void annotate_findings(std::vector<Report>& reports, const std::shared_ptr<Machine>& machine, const std::string& folder,
                       Sources& sources) {
  if (reports.empty()) return;
  auto stopped = history::read_statuses(*machine, folder);
  std::erase_if(stopped, [](const history::ProcessStatus& status) { return !status.error; });
  const auto history = stopped.size() == 1 ? read_history(machine, folder, stopped[0].process) : std::nullopt;
  for (auto& report : reports) {
    if (history && report.grid) history::annotate(report, *history, nullptr, sources);
  }
}

RunOutcome run_under_sanitizer(const RunRequest& request, SanitizerCheck check, Scratch& scratch) {
  const auto& machine = request.debugger.machine;
  const SanitizerRun sanitizer(*machine, check, scratch.path());
  auto invocation = sanitizer.invocation(request.command);
  if (check != SanitizerCheck::races && request.keeps_history) add_library_for_bounds(request, scratch, invocation);
  const auto job = start_job(machine, invocation);
  job->exited().get();
  job->end();
  Sources sources(machine, request.debugger.source_mappings);
  auto found = sanitizer.findings(job->exited().get(), sources);
  annotate_findings(found.reports, machine, scratch.path(), sources);
  if (found.failed_call) request.notice(*found.failed_call);
  RunOutcome outcome{job->exited().get(), std::move(found.reports)};
  if (!outcome.reports.empty()) request.reported(outcome, 0);
  return outcome;
}

}  // namespace

RunOutcome run_unattended(const RunRequest& request) {
  const auto scratch = request.debugger.machine->make_scratch();
  if (request.nan) return run_until_nan(request, *request.nan, *scratch);
  return request.check ? run_under_sanitizer(request, *request.check, *scratch) : supervise_job(request, *scratch);
}

}  // namespace warpsight
