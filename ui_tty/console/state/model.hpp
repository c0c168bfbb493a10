#pragma once

// What the panes draw, and their way to act: every change to the session is a command, run one at a time.

#include <deque>
#include <functional>

#include "debugger/commands/interpreter.hpp"
#include "ui_tty/console/screen/transcript.hpp"
#include "ui_tty/console/state/facts.hpp"
#include "ui_tty/console/state/preferences.hpp"

namespace warpsight::console {

// Asked in the bottom line.
struct Question {
  enum class Kind {
    text,
    yes_or_no,  // One key answers. `on_answer` is called for yes.
    choice,     // What is typed filters `choices`, or is itself the answer.
    command,
    input,  // For the program. Like `command`, it stays open.
  };

  Kind kind = Kind::text;
  std::string label;
  std::string text;
  // May fail with an Error, and the question then stays.
  std::function<void(const std::string&)> on_answer;
  // Runs in a task.
  std::function<std::vector<std::string>()> choices;
};

// Said at the foot of the screen until the next key.
struct Remark {
  std::string text;
  Ink ink = Ink::plain;
};

enum class Echo {
  none,       // A key's: the panes show its effect.
  everything  // Typed, or given with -ex.
};

class Model {
 public:
  Model(Interpreter& interpreter, std::function<void()> on_change);
  ~Model() { stop_work(); }
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // These queue the work and return at once. A failure becomes a remark.
  void run(std::string command, Echo echo = Echo::none);
  void perform(std::function<void()> job);
  // As perform(), but never refused.
  void enqueue(std::function<void()> job);
  // For a job. It waits, and fails with an Error.
  Outputs execute(const std::string& command, Echo echo = Echo::none);
  void present(const Outputs& outputs, Echo echo);
  // Stops the program or the command, and forgets those queued.
  void interrupt();
  void stop_work();

  bool busy() const { return working_; }
  bool has_queue() const { return !jobs_.empty(); }
  // For longer than a step takes.
  bool running_long() const { return running_long_; }
  bool busy_long() const { return busy_long_; }
  const std::string& activity() const { return activity_; }
  void set_activity(std::string activity) { activity_ = std::move(activity); }
  bool is_dump() const { return std::holds_alternative<DumpTarget>(session.target()); }
  bool is_replay() const { return replay_; }

  void tell(std::string text, Ink ink = Ink::plain);
  void complain(const std::string& error);
  void ask(Question asked) { question = std::move(asked); }
  void activate(PaneId pane) { preferences.arrangement.activate(pane); }
  void raise(PaneId pane) { preferences.arrangement.raise(pane); }
  void changed() const { on_change_(); }

  Interpreter& interpreter;
  Session& session;
  Fetcher fetcher;
  Facts facts;
  Preferences preferences;
  Transcript log;
  Transcript output;
  int log_width = 78;
  bool output_unseen = false;
  std::shared_ptr<const Report> report;  // Of this stop: its own, or that of `explain`.
  std::optional<Frame> wanted_source;    // For the Source pane to go to.
  std::optional<Question> question;      // Waiting to be opened.
  std::optional<Remark> remark;
  std::function<void()> after_job;

 private:
  void work();
  void on_state();
  void show_report(std::shared_ptr<const Report> shown);

  std::function<void()> on_change_;
  std::deque<std::function<void()>> jobs_;
  std::string activity_;
  bool replay_;
  bool working_ = false;
  bool running_ = false;
  bool running_long_ = false;
  bool busy_long_ = false;
  std::uint64_t reported_stop_ = 0;
  Timer running_timer_;
  Timer busy_timer_;
  Subscription subscription_;
  Tasks tasks_;
};

}  // namespace warpsight::console
