#include "debugger/diagnosis/processes/job_diagnosis.hpp"

#include <algorithm>

#include "debugger/diagnosis/processes/host_waits.hpp"
#include "debugger/diagnosis/processes/process_state.hpp"
#include "debugger/diagnosis/processes/rank_waits.hpp"

namespace warpsight {

std::vector<Report> diagnose_job(std::vector<ObservedProcess> job) {
  std::vector<JobProcess> all;
  all.reserve(job.size());
  for (const auto& observed : job) all.push_back(observed.process);
  auto ranks = processes::diagnose_rank_waits(all);

  std::vector<Report> reports;
  for (auto& [process, kernel, source] : job) {
    const bool has_faulted = kernel && !kernel->hang && kernel->kind != ReportKind::idle;
    const bool in_collective = processes::collective_of(process).has_value();
    if (ranks && in_collective && ranks->source.empty()) ranks->source = source;
    if (has_faulted) {
      reports.push_back(std::move(*kernel));
    } else if (kernel && kernel->hang && !process.is_helper && !(ranks && in_collective)) {
      processes::add_host_waits(*kernel, process, all);
      reports.push_back(std::move(*kernel));
    } else if (!ranks && !process.is_helper && process.gpu_examined && !process.kernel) {
      reports.push_back(processes::diagnose_idle_gpu(process, all));
    } else {
      continue;
    }
    reports.back().source = source;
  }
  if (ranks) reports.push_back(std::move(*ranks));
  return reports;
}

bool is_confirmed_hang(const Report& report) {
  return report.kind == ReportKind::hang && report.hang && report.hang->progress.progress == Progress::stalled;
}

}  // namespace warpsight
