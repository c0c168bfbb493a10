#pragma once

// One debug session as the editor sees it. The editor keeps its own picture of the state, so after each job announce()
// compares that picture with the session and sends the events that make them agree. That way a command typed in the
// debug console needs no case of its own.

#include <functional>
#include <memory>
#include <optional>

#include "debugger/commands/command_queue.hpp"
#include "debugger/commands/interpreter.hpp"
#include "debugger/recording/tour.hpp"
#include "ui_dap/protocol/editor.hpp"
#include "ui_dap/state/breakpoint_lists.hpp"
#include "ui_dap/state/configuration.hpp"
#include "ui_dap/state/thread_table.hpp"
#include "ui_dap/state/variable_rows.hpp"

namespace warpsight::dap {

// A frame of shown_stack(). Those of the focused GPU thread follow the focus.
struct FrameHandle {
  int thread_id = 0;
  std::size_t index = 0;

  bool operator==(const FrameHandle&) const = default;
};

// Why the program is about to run.
enum class Resumption { continuing, stepping, typed_command };

class Debuggee {
  // The members are in the order of construction, and a tour must outlast its session.
  Editor& editor_;
  Configuration configuration_;
  std::unique_ptr<recording::Tour> tour_;

 public:
  using Job = std::function<void()>;

  Debuggee(Editor& editor, Configuration configuration, const std::shared_ptr<Machine>& machine);

  // Runs the job in the command queue, waits for it, and tells the editor what it changed.
  void perform(const Job& job);
  // The same, for a job that can't wait until the program stops by itself. The editor is not told of the interruption,
  // and the program goes on afterwards unless the job has ended or restarted it.
  void perform_now(const Job& job);
  // The same, but a step is left to finish, since it could not be taken up again.
  void change_breakpoints(const Job& job);
  void pause();
  // Ends a program that was started here, and lets go of any other. Cancel the queue first.
  void close();

  // These are for jobs.

  // Loads the program, the dump or the recording, or attaches to the process.
  void open();
  // Runs the program from its start. For anything else, it shows the first stop.
  void start(const Job& on_resume);
  // Takes the arguments, folder and environment of the next start() from a configuration that the user has edited.
  void reconfigure(const Configuration& edited);
  // Runs a command that may resume the program. `on_resume` is called as soon as it has, and what the command prints
  // then goes to the debug console. Otherwise that is returned.
  Outputs execute(const std::string& command, Resumption why, const Job& on_resume);
  // The same, for a request such as `next`, which calls `on_resume` in any case.
  void move(const std::string& command, Resumption why, const Job& on_resume);
  // Moves the session's focus to the frame that the editor shows, unless that is the one it showed last time. So `up`
  // or `cuda thread 5` holds for the next command too.
  void follow_editor(FrameHandle frame);
  void move_focus(const FocusRequest& request);
  void choose_stops(bool at_launches, bool at_api_errors);

  bool is_recording() const { return tour_ != nullptr; }
  bool is_attached() const { return configuration_.process_id.has_value(); }
  bool has_started() const { return started_; }
  // As far as the editor knows: it doesn't see the stops of log points.
  bool is_running() const {
    return shown_ == Shown::running || (on_resume_ && resumption_ != Resumption::typed_command);
  }
  // Without a frame's number, it is the session's focus and frame.
  FrameScope scope_of(std::optional<std::int64_t> frame_id);

  Session session;
  Interpreter interpreter{session};
  SourceTable sources;
  ThreadTable threads{session};
  BreakpointLists breakpoints{editor_, session, sources};
  Handles<FrameHandle> frames{"frame"};
  VariableTable variables;

 private:
  enum class Shown { nothing, running, stopped, ended };

  void apply_program_settings();
  void on_event(const SessionEvent& event);
  void on_resumed();
  void interrupt();
  bool is_at_hidden_stop() const;
  void print_news(const Outputs& outputs);

  void announce();
  void announce_stop();
  void announce_focus(bool editor_asked);
  void announce_end();
  void send_stopped();

  bool started_ = false;
  Shown shown_ = Shown::nothing;
  std::uint64_t shown_moves_ = 0;
  std::uint64_t shown_epoch_ = 0;
  int shown_thread_ = 0;
  std::optional<GpuFocus> shown_gpu_focus_;
  std::optional<FrameHandle> editor_frame_;
  std::string stop_reason_;  // In place of the stop's own.

  Resumption resumption_ = Resumption::continuing;
  Job on_resume_;  // Set while a command may yet resume the program.
  Timer resume_timer_;
  bool awaits_long_run_ = false;
  Outputs held_outputs_;  // Until it is known whether they are the response.
  bool interrupts_on_resume_ = false;
  bool hides_interruption_ = false;
  int urgent_jobs_ = 0;
  bool stops_at_api_errors_ = false;
  Subscription subscription_;

 public:
  // Last, so that its job is cancelled before anything that the job uses goes.
  CommandQueue queue{interpreter};
};

// As the prompt would print them, without colour.
std::string text_of(const Outputs& outputs);

}  // namespace warpsight::dap
