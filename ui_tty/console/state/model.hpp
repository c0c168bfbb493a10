#pragma once

// The state that the panes draw. They change the session only through commands, which run one at a time.

#include <functional>

#include "debugger/commands/command_queue.hpp"
#include "ui_tty/console/screen/transcript.hpp"
#include "ui_tty/console/state/preferences.hpp"
#include "ui_tty/console/state/stop_view.hpp"

namespace warpsight::console {

// A request for input, shown in the bottom line.
struct Question {
  enum class Kind {
    text,
    yes_or_no,  // One key answers. `on_answer` is called for yes.
    choice,     // What is typed filters `choices`, or is itself the answer.
    command,
    input,  // Text for the program. Like `command`, it stays open after Enter.
  };

  Kind kind = Kind::text;
  std::string label;
  std::string text;
  // If it fails with an Error, the question stays open.
  std::function<void(const std::string&)> on_answer;
  // Runs in a task.
  std::function<std::vector<std::string>()> choices;
};

// Shown at the foot of the screen until the next key.
struct StatusMessage {
  std::string text;
  Color color = Color::plain;
  bool is_notice = false;  // It answers no key, so it stands above the key bar, not in its place.
};

enum class Echo {
  none,       // The command came from a key, and the panes show its effect.
  everything  // The command was typed, or given with -ex.
};

class Model {
 public:
  Model(Interpreter& interpreter, std::function<void()> on_change);
  ~Model() { stop_work(); }
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // These queue the work and return at once. A failure becomes a status message.
  void run(std::string command, Echo echo = Echo::none);
  void perform(std::function<void()> job);
  // Like perform(), but accepted while the program runs.
  void enqueue(std::function<void()> job);
  // Call it only from a job, since it waits. It fails with an Error.
  Outputs execute(const std::string& command, Echo echo = Echo::none);
  void present(const Outputs& outputs, Echo echo);
  // Stops the program or the command, and forgets those queued.
  void interrupt();
  void stop_work();

  bool busy() const { return queue_.busy(); }
  bool has_queue() const { return queue_.waiting() > 0; }
  // Whether the program has been running, or a job working, for longer than a step takes.
  bool running_long() const { return running_long_; }
  bool busy_long() const { return busy_long_; }
  const std::string& activity() const { return activity_; }
  void set_activity(std::string activity) { activity_ = std::move(activity); }
  bool is_dump() const { return std::holds_alternative<DumpTarget>(session.target()); }
  bool is_replay() const { return replay_; }

  void tell(std::string text, Color color = Color::plain);
  void show_error(const std::string& error);
  void ask(Question asked) { question = std::move(asked); }
  void activate(PaneId pane) { preferences.arrangement.activate(pane); }
  void raise(PaneId pane) { preferences.arrangement.raise(pane); }
  void changed() const { on_change_(); }

  Interpreter& interpreter;
  Session& session;
  Fetcher fetcher;
  StopView view;
  Preferences preferences;
  Transcript log;
  Transcript output;
  int log_width = 78;
  bool output_unseen = false;
  bool log_unseen = false;               // cuda-gdb has warned of something since the Commands pane was last drawn.
  std::shared_ptr<const Report> report;  // The stop's own, or the one that `explain` gave.
  std::optional<Frame> wanted_source;    // Where the Source pane should go when it is next drawn.
  std::optional<Question> question;      // The console opens it after the present key.
  std::optional<StatusMessage> status_message;
  std::function<void()> after_job;

 private:
  void finish_job();
  void on_state();
  void show_report(std::shared_ptr<const Report> shown);

  std::function<void()> on_change_;
  std::string activity_;
  bool replay_;
  bool running_ = false;
  bool running_long_ = false;
  bool busy_long_ = false;
  std::uint64_t reported_stop_ = 0;
  Timer running_timer_;
  Timer busy_timer_;
  Subscription subscription_;
  CommandQueue queue_{interpreter, [this] { finish_job(); }};
};

}  // namespace warpsight::console
