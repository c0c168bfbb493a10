#pragma once

// Runs a job with nobody watching, and finds out what its GPU work died of.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "debugger/model/report.hpp"
#include "debugger/nan/nan_search.hpp"
#include "debugger/session/session.hpp"
#include "debugger/unattended/sanitizer_run.hpp"

namespace warpsight {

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

struct RunRequest {
  SessionOptions debugger;  // The machine, and the source map.
  std::vector<std::string> command;
  std::string own_command;  // "warpsight --ssh gpu7": the start of a command to suggest.
  std::optional<Duration> hang_after;
  std::optional<SanitizerCheck> check;
  std::optional<nan::NanOptions> nan;
  Path dump;  // Where to keep the first. Empty: by the process's number, in the working folder.
  bool keeps_dumps = true;
  bool keeps_history = true;
  bool uses_driver_dumps = false;  // Even where a fault could be caught live.

  // Something for the user to read at once.
  std::function<void(const std::string&)> notice;
  // Called whenever the outcome has gained reports, which start at `first_new`.
  std::function<void(const RunOutcome& so_far, std::size_t first_new)> reported;
  // How much of a process's dump has been written: nothing once it is finished.
  std::function<void(int process, std::optional<std::uint64_t> bytes)> dump_progress;
  // If set, it is handed the first process that fails, and the job ends when it returns.
  std::function<void(Session&)> debug;
};

// Fails if the job can't be started.
RunOutcome run_unattended(const RunRequest& request);

}  // namespace warpsight
