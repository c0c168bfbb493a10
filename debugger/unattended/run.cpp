#include "debugger/unattended/run.hpp"

#include "debugger/unattended/job.hpp"
#include "debugger/unattended/supervisor.hpp"

namespace warpsight {
namespace {

RunOutcome run_under_sanitizer(const RunRequest& request, SanitizerCheck check, Scratch& scratch) {
  const auto& machine = request.debugger.machine;
  const SanitizerRun sanitizer(*machine, check, scratch.path());
  const auto job = start_job(machine, sanitizer.invocation(request.command));
  job->exited().get();
  job->end();
  Sources sources(machine, request.debugger.source_mappings);
  auto found = sanitizer.findings(job->exited().get(), sources);
  if (found.failed_call) request.notice(*found.failed_call);
  RunOutcome outcome{job->exited().get(), std::move(found.reports)};
  if (!outcome.reports.empty()) request.reported(outcome, 0);
  return outcome;
}

}  // namespace

RunOutcome run_unattended(const RunRequest& request) {
  const auto scratch = request.debugger.machine->make_scratch();
  return request.check ? run_under_sanitizer(request, *request.check, *scratch) : supervise_job(request, *scratch);
}

}  // namespace warpsight
