#include <fmt/format.h>

#include "base/text.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {
namespace {

Text breakpoint_text(const Breakpoint& breakpoint) {
  const auto& request = breakpoint.request;
  const bool on_code = request.kind == BreakpointRequest::Kind::code;
  std::string where = request.location;
  if (request.kind == BreakpointRequest::Kind::launch) where = "launch " + launch_arguments(request);
  if (request.kind == BreakpointRequest::Kind::other) where = breakpoint.type + " " + where;
  if (on_code && !where.starts_with('*')) {
    where = breakpoint.places.empty() || !breakpoint.places[0].line ? base_name(where) : place(breakpoint.places[0]);
  }
  Text text{{request.enabled ? " ● " : " ○ ", {Color::bad}},
            {fmt::format("{} ", breakpoint.number), muted},
            {where, request.enabled ? CellStyle{Color::accent} : muted}};
  if (request.block) text.push_back({" block " + to_string(*request.block)});
  if (request.thread) text.push_back({" thread " + to_string(*request.thread)});
  if (!request.condition.empty()) text.push_back({" if " + request.condition});
  if (request.temporary) text.push_back({" once", muted});
  if (on_code && breakpoint.places.empty()) text.push_back({" pending", muted});
  if (breakpoint.hits > 0) text.push_back({" " + counted(breakpoint.hits, "hit"), muted});
  return text;
}

class BreakpointsPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    const auto& breakpoints = model.session.breakpoints();
    if (breakpoints.empty()) {
      draw_message(canvas, model.is_dump() ? "A dump can't run, so it takes no breakpoints."
                                           : "None. b in the source sets one, and a here sets one by name.");
      return;
    }
    cursor_.fit(static_cast<int>(breakpoints.size()), canvas);
    for (int at = cursor_.top; at < cursor_.bottom(); ++at) {
      canvas.put(0, at - cursor_.top, breakpoint_text(breakpoints[at]));
    }
    if (active) canvas.set_row_background(cursor_.row - cursor_.top, Background::selected);
  }

  bool on_key(Model& model, Key key) override {
    if (key == 'a') {
      model.ask({.label = "Break at", .on_answer = [&model](const std::string& where) {
                   if (!where.empty()) model.run("break " + where);
                 }});
      return true;
    }
    if (cursor_.row >= std::ssize(model.session.breakpoints())) return false;
    const auto chosen = model.session.breakpoints()[cursor_.row];
    switch (key) {
      case ' ': model.run(fmt::format("{} {}", chosen.request.enabled ? "disable" : "enable", chosen.number)); break;
      case 'D':
      case keys::erase: model.run(fmt::format("delete {}", chosen.number)); break;
      case '=':
        model.ask({.label = "Stop only if",
                   .text = chosen.request.condition,
                   .on_answer = [&model, id = chosen.number](const std::string& condition) {
                     model.run(fmt::format("condition {} {}", id, condition));
                   }});
        break;
      case keys::enter:
        if (chosen.places.empty() || !chosen.places[0].line) break;
        model.wanted_source = chosen.places[0];
        model.activate(PaneId::source);
        break;
      default: return cursor_.on_key(key);
    }
    return true;
  }

  std::vector<Hint> hints() const override {
    return {{"a", "add"}, {"Space", "on/off"}, {"D", "delete"}, {"=", "condition"}, {"Enter", "show"}};
  }

 private:
  ListCursor cursor_;
};

}  // namespace

std::unique_ptr<Pane> make_breakpoints_pane() { return std::make_unique<BreakpointsPane>(); }

}  // namespace warpsight::console
