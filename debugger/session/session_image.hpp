#pragma once

// What a session knows at a stop that it couldn't learn again by asking. A recording keeps one for each stop, so that a
// session can be put back at any of them without running the program.

#include <optional>
#include <string_view>
#include <vector>

#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

struct SessionImage {
  Target target;
  RunState state;  // Stopped or Exited. Its report is not part of the image: it is made again.
  Context context;
  std::vector<Breakpoint> breakpoints;

  // What made the GPU stop, as cuda-gdb said it.
  Focus stopping_thread;
  std::optional<std::uint32_t> exception;
  std::optional<Address> error_pc;
  bool broken = false;

  std::optional<ReportKind> report_kind;  // Empty if it had no report.
  ProgressFinding progress;
  bool knows_launch_site = false;
};

SessionImage image_of(Session& session);

// The session's backend must already answer as it did then. `output` is what the program printed on the way there.
void restore(Session& session, const SessionImage& image, std::string_view output);

}  // namespace warpsight
