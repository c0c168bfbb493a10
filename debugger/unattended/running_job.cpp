#include "debugger/unattended/running_job.hpp"

#include <algorithm>

#include "debugger/unattended/inspection.hpp"
#include "debugger/unattended/process_table.hpp"

namespace warpsight {

ExplainedProcesses explain_processes(const SessionOptions& debugger, const std::vector<int>& processes) {
  auto inspection = inspect_job(debugger, {.processes = family_of(processes_on(*debugger.machine), processes),
                                           .window = std::chrono::milliseconds(400),
                                           .named = {processes.begin(), processes.end()}});
  for (const auto& process : inspection.attached) {
    // A fault that has struck just now would have ended the process. Letting go would hide it from the program.
    process->has_faulted() && !process->session().waits_at_exception() ? process->kill() : process->release();
  }
  return {diagnose_job(std::move(inspection.observed)), std::move(inspection.problems)};
}

}  // namespace warpsight
