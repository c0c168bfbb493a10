#pragma once

#include <memory>

#include "ui_tty/console/screen/key.hpp"
#include "ui_tty/console/state/model.hpp"

namespace warpsight::console {

struct Hint {
  std::string_view keys;
  std::string_view action;
};

class Pane {
 public:
  virtual ~Pane() = default;

  virtual void draw(Model& model, const Canvas& canvas) = 0;
  // False for a key that it has no use for. May fail with an Error.
  virtual bool on_key(Model& model, Key key) = 0;
  // Its own keys, the most useful first.
  virtual std::vector<Hint> hints() const { return {}; }

  bool active = false;
  std::string note;  // Shown at the right of the pane's title. draw() sets it.
};

// Each is defined in the file of its name.
std::unique_ptr<Pane> make_source_pane();
std::unique_ptr<Pane> make_sass_pane();
std::unique_ptr<Pane> make_ptx_pane();
std::unique_ptr<Pane> make_locals_pane();
std::unique_ptr<Pane> make_registers_pane();
std::unique_ptr<Pane> make_stack_pane();
std::unique_ptr<Pane> make_breakpoints_pane();
std::unique_ptr<Pane> make_watch_pane();
std::unique_ptr<Pane> make_memory_pane();
std::unique_ptr<Pane> make_gpu_pane();
std::unique_ptr<Pane> make_diagnosis_pane();
std::unique_ptr<Pane> make_output_pane();
std::unique_ptr<Pane> make_commands_pane();

// A selected row in a list that scrolls.
class ListCursor {
 public:
  int row = 0;
  int top = 0;

  // Handles the arrows, the page keys, Home and End.
  bool on_key(Key key);
  // Scrolls so that the row is in view, and makes the canvas's rows clickable.
  void fit(int count, const Canvas& canvas, int margin = 0);
  // Goes to a row. If it isn't well in view, the next fit() centres it.
  void jump(int to);
  // The end of the rows in view.
  int bottom() const { return std::min(count_, top + height_); }

 private:
  int count_ = 0;
  int height_ = 1;
  bool jumped_ = false;
};

// A count in at most four characters: "32", "8448", "270k".
std::string short_count(std::uint64_t count);

// Draws a message in place of the pane's content.
void draw_message(const Canvas& canvas, std::string_view message, CellStyle style = muted);

// If there is nothing to draw, each of these draws the reason and returns false.
bool require_stop(Model& model, const Canvas& canvas);
bool require_gpu_thread(Model& model, const Canvas& canvas);
template <class T>
bool require_answer(const Answer<T>& answer, const Canvas& canvas) {
  if (!answer) draw_message(canvas, answer.error.empty() ? "…" : answer.error);
  return static_cast<bool>(answer);
}

constexpr CellStyle changed_style = strong(Color::warning);

// The item after `now` in `cycle`, wrapping round.
template <class T>
T next_in(std::initializer_list<T> cycle, const T& now) {
  for (auto item = cycle.begin(); item + 1 < cycle.end(); ++item) {
    if (*item == now) return item[1];
  }
  return *cycle.begin();
}

}  // namespace warpsight::console
