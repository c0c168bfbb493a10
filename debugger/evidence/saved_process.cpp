#include "debugger/evidence/saved_process.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/evidence/sampled_memory.hpp"
#include "debugger/history/annotate.hpp"

namespace warpsight {

Report diagnose_with_history(Snapshot& snapshot, const history::History* history, const ProgressFinding& progress,
                             sass::Disassembler& disassembler, Sources& sources) {
  if (history != nullptr) history::add_sources(*history, sources);
  auto report = diagnose(snapshot, disassembler, sources, {.progress = progress});
  if (history != nullptr) history::annotate(report, *history, &snapshot, sources);
  return report;
}

Report diagnose_and_record(Snapshot& dump, Snapshot* live, const history::History* history, Evidence& evidence,
                           sass::Disassembler& disassembler, Sources& sources) {
  DumpWithSamples snapshot(dump, evidence.memory, live);
  auto report = diagnose_with_history(snapshot, history, evidence.progress, disassembler, sources);
  evidence.source_lines = sources.lines_read();
  if (history != nullptr) evidence.history = history->pack();
  return report;
}

SavedDiagnosis diagnose_saved(Snapshot& dump, sass::Disassembler& disassembler, Sources& sources) {
  Evidence evidence;
  std::optional<history::History> history;
  std::string problem;
  try {
    evidence = evidence_in_dump(dump).value_or(Evidence{});
    if (!evidence.history.empty()) history = history::History::unpack(evidence.history);
  } catch (const Error& error) {
    problem = error.what();
  }
  // The lines are as they were in that job, and say nothing of the next dump's.
  auto own_sources = evidence.source_lines.empty() && !history ? std::nullopt : std::optional(sources);
  if (own_sources) own_sources->add_lines(evidence.source_lines);
  DumpWithSamples snapshot(dump, evidence.memory, nullptr);
  auto report = diagnose_with_history(snapshot, history ? &*history : nullptr, evidence.progress, disassembler,
                                      own_sources ? *own_sources : sources);
  if (!problem.empty()) report.missing.push_back("This report is from the dump alone: " + problem);
  return {std::move(report), std::move(evidence)};
}

void SavedJobs::add(const Evidence& evidence, std::optional<Report> kernel, const std::string& source) {
  if (evidence.processes.empty()) return;
  const auto& first = evidence.processes.front();
  auto& job = jobs_[first.job];
  for (const auto& process : evidence.processes) {
    auto known = std::ranges::find_if(job, [&](const ObservedProcess& other) {
      return other.process.host == process.host && other.process.pid == process.pid;
    });
    if (known == job.end()) known = job.insert(known, {.process = process, .source = source});
    // The later of two observations is the one that has seen the process still for longer.
    if (process.seconds_still > known->process.seconds_still) known->process = process;
    if (kernel && process.pid == evidence.pid) {
      known->kernel = std::exchange(kernel, std::nullopt);
      known->source = source;
    }
  }
}

std::vector<Report> SavedJobs::diagnose() const {
  std::vector<Report> reports;
  for (const auto& [name, job] : jobs_) std::ranges::move(diagnose_job(job), std::back_inserter(reports));
  // Next to a hang, a process that merely does nothing is of no interest.
  if (std::ranges::any_of(reports, [](const Report& report) { return report.kind == ReportKind::hang; })) {
    std::erase_if(reports, [](const Report& report) { return report.kind == ReportKind::idle; });
  }
  return reports;
}

}  // namespace warpsight
