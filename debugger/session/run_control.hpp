#pragma once

// Owns the run state: it resumes the program, and waits for the stop that the user should see.
//
// cuda-gdb may stop many times before that one. A stop is first judged: thread filters and launch patterns are
// applied, an interrupted kernel is sampled, a fault is diagnosed and the focus is moved. The state stays Running
// until then.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "debugger/diagnosis/progress.hpp"
#include "debugger/session/breakpoint_control.hpp"
#include "debugger/session/focus_control.hpp"
#include "debugger/session/line_step.hpp"
#include "debugger/session/stop_reports.hpp"
#include "debugger/session/watch_control.hpp"

namespace warpsight {

class RunControl {
 public:
  RunControl(Session& session, GpuState& gpu, FocusControl& focus, BreakpointControl& breakpoints, Listeners& listeners,
             gdb::Link& link)
      : session_(session),
        link_(link),
        gpu_(gpu),
        focus_(focus),
        breakpoints_(breakpoints),
        listeners_(listeners),
        gate_(session),
        counting_(session, gate_, breakpoints, focus),
        watching_(session, gate_, breakpoints, focus) {}

  const RunState& state() const { return state_; }
  const Stop* stop() const;
  void require_not_running() const;
  void require_stopped() const;

  // These return once the program has stopped for the user, or ended.
  void move(const Context& context, Motion motion, const std::string& argument);
  std::string pass_through(const std::string& lines, Effect effect);
  void wait_for_stop();
  void kill();
  void run_for(Duration time);
  std::shared_ptr<const Report> explain();

  Breakpoint add_gpu_watch(const GpuWatchRequest& request) { return watching_.add(request); }

  void interrupt();
  bool interrupted() const { return interrupted_; }
  void forget_interrupt() { interrupted_ = false; }

  void set_steps_into_libraries(bool on) { steps_into_libraries_ = on; }
  bool steps_into_libraries() const { return steps_into_libraries_; }
  TrapPolicy trap_policy() const { return trap_policy_; }
  void set_trap_policy(TrapPolicy policy) { trap_policy_ = policy; }

  // For a change of target.
  void set_state(RunState next);
  void reset();
  // The next stop is that of attaching. It is neither sampled nor resumed.
  void expect_attach() { purpose_ = Attaching{}; }
  // Makes a stop of the place where cuda-gdb is, in a dump or a process that was just opened.
  void adopt_stop(StopCause cause);

  void on_resumed();
  void on_halted(const gdb::Halted& halted);
  void on_process_started() { passed_ = {}; }
  void on_ended(const gdb::ProcessEnded& ended);
  void on_resume_failed(const std::string& message);
  void on_died(const std::string& how);

  // Call it before the parts that its tasks use are destroyed.
  void cancel_tasks() { tasks_.cancel(); }

 private:
  // Why the program runs decides what a stop means.
  struct Continuing {                       // By `run` or `continue`. A stop of no interest may be resumed.
    std::optional<ProgressWatch> progress;  // The samples of an interrupted kernel.
  };
  struct SteppingWarp {              // cuda-gdb may hold the other warps, so that they stand still proves nothing.
    std::shared_ptr<LineStep> line;  // Null unless the step is by the user's own lines.
  };
  struct Attaching {};
  struct Sampling {};  // For a caller that judges the kernel itself.
  struct Directed {};  // By a step on the host, or by a command that went through to cuda-gdb.
  using Purpose = std::variant<Directed, Continuing, SteppingWarp, Attaching, Sampling>;

  void settle(const gdb::Halted& halted);
  // Empty if the program has been resumed.
  std::optional<Stop> judge(const gdb::Halted& halted);
  // For the stops that counting launches and watching GPU memory cause.
  StopVerdict judge_own(Stop& stop);
  bool needs_another_sample();
  std::shared_ptr<Report> diagnose_now();
  bool may_resume() const { return std::holds_alternative<Continuing>(purpose_) && !interrupted_; }
  void resume_silently(const Context& context = {}, Motion motion = Motion::resume);
  // Returns whether it has resumed the warp.
  bool step_on(Stop& stop);
  void resume_for(Duration time);
  void note_passed_trap(const Stop& stop);
  void await_stop_after(std::uint64_t settled_before);

  Session& session_;
  gdb::Link& link_;
  GpuState& gpu_;
  FocusControl& focus_;
  BreakpointControl& breakpoints_;
  Listeners& listeners_;
  GateLink gate_;
  LaunchControl counting_;
  WatchControl watching_;

  RunState state_;
  Purpose purpose_;
  TrapPolicy trap_policy_ = TrapPolicy::stop;
  LaunchMode launches_ = LaunchMode::asynchronous;
  bool steps_into_libraries_ = false;
  LineStep::KnownBuilds known_builds_;
  bool interrupted_ = false;
  Exited passed_;                       // The traps that this process was resumed from.
  std::optional<std::string> failure_;  // For the command that waits for the stop.
  std::uint64_t settled_count_ = 0;     // How often the state has become other than Running.
  Future<> next_settling_;
  Timer sample_timer_;
  Tasks tasks_;
};

}  // namespace warpsight
