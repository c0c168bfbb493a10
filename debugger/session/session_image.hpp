#pragma once

// What a session knows at a stop that it couldn't learn again by asking. A recording keeps one for each stop, so that a
// session can be put back at any of them without running the program.

#include <optional>
#include <vector>

#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

struct SessionImage {
  Target target;
  RunState state;  // Stopped or Exited. Its report is not part of the image: it is made again.
  Context context;
  std::vector<Breakpoint> breakpoints;
  StopCause cause;

  std::optional<ReportKind> report_kind;  // Empty if it had no report.
  ProgressFinding progress;
  bool knows_launch_site = false;
};

}  // namespace warpsight
