#pragma once

// Diagnosis from a dump and its evidence. `run` gathers the evidence by making the very diagnosis that `explain` will
// make, and noting what that reads.

#include <vector>

#include "debugger/diagnosis/processes/job_diagnosis.hpp"
#include "debugger/evidence/evidence.hpp"
#include "debugger/history/history.hpp"

namespace warpsight {

namespace sass {
class Disassembler;
}

// diagnose(), with what the history adds. `history` may be null.
Report diagnose_with_history(Snapshot& snapshot, const history::History* history, const ProgressFinding& progress,
                             sass::Disassembler& disassembler, Sources& sources);

// `live` is the process that the dump was just taken of, and `history` its history. Either may be null. The evidence
// gains all that the diagnosis reads of them and of `sources`.
Report diagnose_and_record(Snapshot& dump, Snapshot* live, const history::History* history, Evidence& evidence,
                           sass::Disassembler& disassembler, Sources& sources);

struct SavedDiagnosis {
  Report report;
  Evidence evidence;  // Empty if the dump has none.
};

// With the evidence at the dump's end, if there is any. Where that is damaged, the report says so and does without.
SavedDiagnosis diagnose_saved(Snapshot& dump, sass::Disassembler& disassembler, Sources& sources);

// Gathers the processes in the evidence of several files, and so of several machines, into their jobs.
class SavedJobs {
 public:
  // `kernel` is the diagnosis of the dump that the evidence came with.
  void add(const Evidence& evidence, std::optional<Report> kernel, const std::string& source);
  std::vector<Report> diagnose() const;

 private:
  std::map<std::string, std::vector<ObservedProcess>> jobs_;
};

}  // namespace warpsight
