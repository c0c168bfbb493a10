#include "base/error.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {
namespace {

class OutputPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    model.output_unseen = false;
    if (model.output.empty()) {
      draw_message(canvas, model.is_dump() ? "A dump has no output." : "The program has written nothing yet.");
      return;
    }
    model.output.draw(canvas.right_of(1));
    if (model.output.scrolled() > 0) note = fmt::format("{} more ↓", model.output.scrolled());
  }

  bool on_key(Model& model, Key key) override {
    if (key != keys::enter) return model.output.on_key(key);
    if (!model.session.has_process()) fail("No program is running to type to.");
    model.output.follow_end();
    model.ask({.kind = Question::Kind::input,
               .label = "To the program",
               .on_answer = [&model](const std::string& line) { model.session.send_input(line + "\n"); }});
    return true;
  }

  std::vector<Hint> hints() const override { return {{"Enter", "type to the program"}, {"↑↓", "scroll"}}; }
};

}  // namespace

std::unique_ptr<Pane> make_output_pane() { return std::make_unique<OutputPane>(); }

}  // namespace warpsight::console
