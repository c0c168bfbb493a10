#include <fmt/format.h>

#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {
namespace {

class CommandsPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    model.log_unseen = false;
    model.log_width = std::max(20, canvas.width() - 1);
    if (model.log.empty()) draw_message(canvas, "Every command of the prompt and of cuda-gdb works here. Try help.");
    model.log.draw(canvas.right_of(1));
    if (model.log.scrolled() > 0) note = fmt::format("{} more ↓", model.log.scrolled());
  }

  bool on_key(Model& model, Key key) override {
    if (key != keys::enter) return model.log.on_key(key);
    model.ask({.kind = Question::Kind::command});
    return true;
  }

  std::vector<Hint> hints() const override { return {{":", "type a command"}, {"↑↓", "scroll"}}; }
};

}  // namespace

std::unique_ptr<Pane> make_commands_pane() { return std::make_unique<CommandsPane>(); }

}  // namespace warpsight::console
