#pragma once

// The state behind a Session, shared by the files that implement it. Nothing outside debugger/session includes this.

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "debugger/diagnosis/progress.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/session/breakpoint_table.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

// What made the GPU stop, as far as cuda-gdb says.
struct StopCause {
  std::optional<GpuFocus> focus;
  std::optional<std::uint32_t> exception;
  std::optional<Address> error_pc;
  bool broken = false;  // The focused warp is held by a breakpoint or a trap.
};

class Session::Core {
 public:
  Core(Session& owner, SessionOptions given);

  // session.cpp: cuda-gdb's life, queries and events.
  Backend& gdb();
  void start_gdb(const std::vector<std::string>& flags);
  void drop_gdb();
  mi::Reply act(const mi::Command& command, const Context& where = {});
  void advance_epoch();
  void set_state(RunState next);
  void emit(const SessionEvent& event);
  void receive(const mi::Record& record);
  void hear(const mi::Record& text);
  void require_not_running() const;
  void require_stopped() const;
  bool is_dump() const { return std::holds_alternative<DumpTarget>(target); }
  bool code_is_loaded() const { return process_exists || is_dump(); }

  // targets.cpp
  void restore_gdb();
  void leave_target();
  void adopt_stop(StopCause given);

  // run_control.cpp: from *running and *stopped to a state.
  void on_running();
  void on_stopped(const mi::Record& record);
  void await_stop_after(std::uint64_t stops_before);
  void resume_silently();
  void resume_for_sample();

  // stops.cpp. Empty: the program has been resumed, or has been ended.
  std::optional<Stop> interpret(const mi::Record& record);
  void attach_report(Stop& stop, std::shared_ptr<const Report> report);
  std::shared_ptr<Report> diagnose_now();

  // breakpoint_control.cpp
  void refresh_breakpoints();
  void update_launch_setting();
  // False if the stop is for none of the user's breakpoints.
  bool claim_hit(Stop& stop);

  // focus_control.cpp
  Context read_context();
  void select_user_frame();
  std::optional<KernelId> kernel_of(DeviceId device, GridId grid);
  GpuFocus focus_of(const Warp& warp, LaneId lane);

  Session& session;
  SessionOptions options;
  Sources sources;
  sass::Disassembler disassembler;
  std::vector<std::weak_ptr<Subscription::element_type>> listeners;

  Target target;
  RunState state;
  Context context;
  BreakpointTable breakpoints;
  std::vector<std::string> settings;  // To repeat to the next cuda-gdb.
  TrapPolicy trap_policy = TrapPolicy::stop;
  bool stops_on_launch = false;

  std::uint64_t epoch = 0;
  std::map<std::pair<Context, std::string>, Future<mi::Reply>> answers;
  std::shared_ptr<Snapshot> snapshot;
  std::map<std::string, std::shared_ptr<const std::string>> cubins;  // By cuda-gdb's file name for them.
  std::shared_ptr<Snapshot> dump_snapshot;
  std::shared_ptr<void> dump_copy;  // Keeps the file that cuda-gdb reads.

  // While set, the symbols of a shared library are read only once they are needed. These have been.
  std::optional<std::set<std::string>> libraries_read;

  bool process_exists = false;
  bool executing = false;    // Really: the state stays Running while a stop is being judged.
  bool runs_freely = false;  // By run or continue, so that a stop of no interest may be resumed.
  bool interrupted = false;
  bool launches_block = false;
  StopCause cause;
  std::uint64_t resume_count = 0;
  std::uint64_t settled_count = 0;
  Future<> next_settling;
  std::optional<Future<>> command_in_flight;  // One that may move gdb's focus, which queries must not disturb.
  std::string run_failure;
  std::string unfinished_line;
  Exited ending;
  std::optional<ProgressWatch> progress;
  Timer sample_timer;

  std::shared_ptr<Backend> backend;
  bool backend_is_dead = false;
  Tasks tasks;
};

}  // namespace warpsight
