#pragma once

// Decides on the breakpoints that count launches, or wait for one to finish.
//
// A stop at every launch costs tens of milliseconds. So the job's library counts them, and cuda-gdb is told to stop at
// kernels only once the wanted launch is next. Without the library, every launch is stopped at and counted here.

#include <map>
#include <optional>
#include <vector>

#include "debugger/session/breakpoint_control.hpp"
#include "debugger/session/focus_control.hpp"
#include "debugger/session/launch_gate.hpp"

namespace warpsight {

class LaunchControl {
 public:
  LaunchControl(Session& session, GateLink& gate, BreakpointControl& breakpoints, FocusControl& focus);

  bool needs_gate() const { return !counting().empty(); }
  void reset();
  void before_resume();
  // `event` is the gate's reason for this stop, if it has one.
  StopVerdict judge(Stop& stop, const std::optional<agent::GateEvent>& event);

  // For a stop in a kernel: which launch it is.
  void number_launch(Stop& stop, std::optional<std::uint64_t> known = {});
  // The library has waited for all launches before this one, which its history does not show.
  void note_finished_before(std::uint64_t launch) { first_unfinished_ = launch; }

 private:
  std::vector<Breakpoint> counting() const;
  void open(const agent::GateEvent& event);
  StopVerdict count_start(Stop& stop);
  StopVerdict show_missed(Stop& stop, const agent::GateEvent& event);
  StopVerdict show_finished(Stop& stop, const agent::GateEvent& event);

  Session& session_;
  GateLink& gate_;
  BreakpointControl& breakpoints_;
  FocusControl& focus_;

  std::vector<Breakpoint> counters_;  // In the order of the gate's.
  // By breakpoint: how many matching kernels have started. With the gate, only those whose launch is under way.
  std::map<int, std::uint64_t> started_;
  std::optional<std::pair<int, Stop>> finishing_;  // The breakpoint that waits for a kernel's end, and its start.
  std::optional<std::pair<GridId, LaunchNumber>> last_numbered_;
  std::uint64_t first_unfinished_ = 0;
};

// For a stop of the host at the gate: turns to the frame that makes the launch.
void select_launching_frame(Session& session, FocusControl& focus, Stop& stop);

}  // namespace warpsight
