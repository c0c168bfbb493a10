#pragma once

// Judges the processes of a job together. A rank that waits in a collective can't be judged alone: its kernel looks the
// same whether the others are about to join or never will.

#include <optional>
#include <vector>

#include "debugger/model/report.hpp"

namespace warpsight {

struct ObservedProcess {
  JobProcess process;
  std::optional<Report> kernel;  // The diagnosis of its GPU, where there was something to diagnose.
  std::string source;            // For its report: a file, or "process 812".
};

// One report for ranks that wait for each other, and one for each other process whose GPU was examined.
std::vector<Report> diagnose_job(std::vector<ObservedProcess> job);

// Whether samples over time have shown that nothing can end the wait. Only such a report may end a job.
bool is_confirmed_hang(const Report& report);

}  // namespace warpsight
