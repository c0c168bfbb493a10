#pragma once

// Runs a job with nobody watching, and finds out what its GPU work died of.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"
#include "debugger/unattended/sanitizer_run.hpp"

namespace warpsight {

struct RunRequest {
  SessionOptions debugger;  // The machine, and the source map.
  std::vector<std::string> command;
  std::optional<Duration> hang_after;
  std::optional<SanitizerCheck> check;
  Path dump;  // Where to keep the first. Empty: by the process's number, in the working folder.
  // Something for the user to read at once.
  std::function<void(const std::string&)> notice;
};

struct UnreadFault {
  std::string source;
  std::string message;
};

struct RunOutcome {
  ExitStatus status;
  std::vector<Report> reports;
  std::vector<UnreadFault> unread;  // Faults whose dumps can't be read.

  bool gpu_failed() const { return !reports.empty() || !unread.empty(); }
};

// Fails if the job can't be started.
RunOutcome run_unattended(const RunRequest& request);

}  // namespace warpsight
