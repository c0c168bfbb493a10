#pragma once

// The bottom line while it takes text: a question, the command line, or the program's input.

#include "ui_tty/console/panes/pane.hpp"
#include "ui_tty/console/screen/line_editor.hpp"

namespace warpsight::console {

class InputLine {
 public:
  explicit InputLine(Model& model) : model_(model) {}

  void open(Question question);
  bool is_open() const { return question_.has_value(); }
  bool takes_commands() const { return question_ && question_->kind == Question::Kind::command; }
  bool busy() const { return listing_; }
  // May fail with an Error.
  void on_key(Key key);
  // Draws in the canvas's last row, with any choices above it.
  void draw(const Canvas& canvas);

 private:
  void close();
  void answer();
  void submit_command();
  bool on_command_key(Key key);
  void recall(int direction, bool anywhere);
  void complete();
  void list_choices(std::function<void()> work);
  std::vector<std::string> matching_choices() const;
  void draw_choices(const Canvas& canvas, int x);

  Model& model_;
  std::optional<Question> question_;
  LineEditor editor_;
  std::vector<std::string> choices_;
  ListCursor chosen_;
  bool listing_ = false;
  std::uint64_t edits_ = 0;  // Counts edits, so that choices which arrive after another edit are dropped.
  std::string unfinished_;   // The lines so far of a block: define, commands, if…
  std::optional<std::vector<std::string>> history_;
  std::size_t recalled_ = 0;  // How far back in the history the line is. 0 is the line being typed.
  std::string typed_;
  Tasks tasks_;
};

}  // namespace warpsight::console
