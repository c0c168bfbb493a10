#pragma once

// What `explain --pid` does: it examines running processes, and leaves them as they were.

#include <map>
#include <string>
#include <vector>

#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

struct ExplainedProcesses {
  std::vector<Report> reports;          // The source of each is "process PID".
  std::map<int, std::string> problems;  // Why a process could not be examined.
};

// Each stands for itself and its descendants, so a launcher stands for its ranks. All are judged as one job.
ExplainedProcesses explain_processes(const SessionOptions& debugger, const std::vector<int>& processes);

}  // namespace warpsight
