#pragma once

// The console without the terminal: it takes input and draws screens to memory, so tests can drive it.

#include <array>

#include "debugger/commands/startup.hpp"
#include "ui_tty/console/input_line.hpp"
#include "ui_tty/console/layout.hpp"
#include "ui_tty/console/preference_sync.hpp"

namespace warpsight::console {

class Console {
 public:
  // `on_change` asks for a draw() soon. It must not draw at once.
  Console(Interpreter& interpreter, std::function<void()> on_change);
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void start(const Startup& startup);
  // Never waits. It notes the view that it lacks, and fetch() then asks for them.
  const Screen& draw(int width, int height);
  void fetch() { model_.fetcher.start_wanted(); }
  void on_input(const Input& input);

  // No command or fetch is under way.
  bool idle() const { return !model_.busy() && model_.fetcher.idle() && !input_.busy(); }
  bool finished() const { return open_failure_ || model_.interpreter.memory().wants_quit; }
  const std::optional<std::string>& open_failure() const { return open_failure_; }
  Model& model() { return model_; }

 private:
  Pane& pane(PaneId id) { return *panes_[static_cast<int>(id)]; }
  Arrangement& arrangement() { return model_.preferences.arrangement; }
  const Area* area_of(PaneId id) const;
  LayoutNeeds needs() const;
  void arrange(int width, int height);
  void draw_foot(const Canvas& canvas);
  void dispatch(const Input& input);
  void on_key(Key key);
  bool on_layout_key(Key key);
  void on_help_key(Key key);
  void on_pointer(const Input& input);
  void open_question();
  void quit();

  Model model_;
  std::array<std::unique_ptr<Pane>, pane_count> panes_;
  InputLine input_{model_};
  PreferenceSync preference_sync_{model_};
  Screen screen_{0, 0};
  std::vector<Area> areas_;
  std::optional<int> help_top_;  // Set while the help is shown.
  std::optional<PaneId> before_commands_;
  std::optional<std::string> open_failure_;
  bool source_missing_ = false;
  bool in_script_ = false;
  bool pasting_ = false;
  bool screen_outdated_ = false;
  Timer save_timer_;
};

}  // namespace warpsight::console
