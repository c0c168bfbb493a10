#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/build_advice.hpp"
#include "debugger/session/value_text.hpp"
#include "debugger/session/variables.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {
namespace {

class LocalsPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    rows_.clear();
    selected_.reset();
    if (!require_stop(model, canvas)) return;
    const auto context = model.view.context();
    const auto& answer = locals_.get(model.fetcher, Scope::frame, "", [&model, context] {
      return Locals{context, local_variables(model.session, context)};
    });
    if (!require_answer(answer, canvas)) return;
    if (answer->variables.empty()) {
      // Optimised code has only registers to show. Switch to them once, and then leave the choice to the user.
      if (model.view.gpu_focus() != nullptr && !std::exchange(has_answered_, true) && !active) {
        model.raise(PaneId::registers);
        model.changed();
      }
      draw_message(canvas, model.view.gpu_focus() != nullptr
                               ? "No variables here. " + advice_for_variables(model.session) + " 4 shows the registers."
                               : "No variables here.");
      return;
    }
    has_answered_ = true;
    visible_end_ = cursor_.top + 2 * canvas.height();
    for (const auto& variable : answer->variables) add(model, variable, "", 0, answer.epoch);
    cursor_.fit(static_cast<int>(rows_.size()), canvas);
    int name_end = 0;
    for (int at = cursor_.top; at < cursor_.bottom(); ++at) {
      name_end = std::max(name_end, indent_of(rows_[at]) + 2 + width_of(rows_[at].variable->name));
    }
    const auto owner = fmt::format("{} {}", identity_of(answer->context.focus), answer->context.frame);
    for (int at = cursor_.top; at < cursor_.bottom(); ++at) {
      draw_row(canvas, at - cursor_.top, rows_[at], std::min(name_end, canvas.width() / 2) + 1, owner);
    }
    if (active) canvas.set_row_background(cursor_.row - cursor_.top, Background::selected);
    const auto& row = rows_[cursor_.row];
    selected_ = {row.path, row.variable->expression, row.variable->kind, row.variable->is_array(), row.parent};
    if (active && row.depth == 0) note = row.variable->type;
  }

  bool on_key(Model& model, Key key) override {
    if (cursor_.on_key(key)) return true;
    if (!selected_) return false;
    const auto chosen = *selected_;
    const bool expandable = chosen.kind != Variable::Kind::scalar;
    if (key == keys::right || ((key == keys::enter || key == ' ') && expandable)) {
      if (expandable && !open_.insert(chosen.path).second && key != keys::right) open_.erase(chosen.path);
    } else if (key == keys::left) {
      if (open_.erase(chosen.path) == 0 && chosen.parent >= 0) cursor_.row = chosen.parent;
    } else if (key == 'w' && !chosen.expression.empty()) {
      ask_for_watch(model, chosen.expression);
    } else if (key == 'm' && !chosen.expression.empty()) {
      ask_for_memory(model, (chosen.kind == Variable::Kind::pointer || chosen.is_array ? "" : "&") + chosen.expression);
    } else if ((key == '=' || key == keys::enter) && !chosen.expression.empty()) {
      if (model.is_dump()) fail("A dump can't be changed.");
      model.ask({.label = chosen.expression + " =", .on_answer = [&model, chosen](const std::string& value) {
                   if (!value.empty()) model.run(fmt::format("set var {} = {}", chosen.expression, value));
                 }});
    } else {
      return false;
    }
    return true;
  }

  std::vector<Hint> hints() const override {
    return {{"Enter", "open"}, {"w", "watch"}, {"m", "memory"}, {"=", "set"}};
  }

 private:
  struct Locals {
    Context context;
    std::vector<Variable> variables;
  };
  // A row points into an answer, so it is valid only during draw().
  struct Row {
    const Variable* variable;
    std::string path;
    int depth;
    int parent;
    std::uint64_t epoch;
    std::string trouble;  // Why it is open but has no children.
  };
  struct Selected {
    std::string path;
    std::string expression;
    Variable::Kind kind;
    bool is_array;
    int parent;
  };

  static int indent_of(const Row& row) { return std::min(row.depth, 8) * 2; }

  void add(Model& model, const Variable& variable, const std::string& above, int depth, std::uint64_t epoch,
           int parent = -1) {
    const auto path = above + "/" + variable.name;
    const int own = static_cast<int>(rows_.size());
    rows_.push_back({&variable, path, depth, parent, epoch});
    if (!variable.expandable() || !open_.contains(path)) return;
    const auto* children = &variable.children;
    if (variable.kind != Variable::Kind::aggregate) {
      if (own > visible_end_) return;
      const auto& answer = expansions_[path].get(
          model.fetcher, Scope::frame, variable.expression,
          [&model, context = model.view.context(), variable] { return expand(model.session, context, variable); });
      if (!answer) {
        rows_.back().trouble = answer.error.empty() ? "…" : answer.error;
        return;
      }
      children = &*answer;
      epoch = answer.epoch;
    }
    if (variable.is_remainder()) {
      rows_.pop_back();
      for (const auto& child : *children) add(model, child, above, depth, epoch, parent);
    } else {
      for (const auto& child : *children) add(model, child, path, depth + 1, epoch, own);
    }
  }

  void draw_row(const Canvas& canvas, int y, const Row& row, int value_column, const std::string& owner) {
    const auto& variable = *row.variable;
    const bool open = open_.contains(row.path);
    const int x = indent_of(row);
    if (variable.expandable()) {
      canvas.put(x, y, open ? U'▾' : U'▸', muted);
      canvas.on_click({x, y, 2, 1}, [this, y, path = row.path](Point) {
        cursor_.row = cursor_.top + y;
        if (open_.erase(path) == 0) open_.insert(path);
      });
    }
    value_column = std::max(value_column, canvas.put(x + 2, y, variable.name, {Color::accent}) + 1);
    if (open && variable.kind == Variable::Kind::aggregate) return;
    const bool changed = changes_.changed(row.epoch, owner + row.path, variable.value);
    const bool unavailable = is_unavailable(variable.value) || variable.is_remainder();
    const bool suspect = is_suspect_number(variable.value);
    const auto style = suspect ? strong(Color::bad) : changed ? changed_style : unavailable ? muted : plain;
    const auto value = variable.is_remainder() ? "more" : compact_value(variable.value);
    const int end = canvas.put(value_column, y, elided(value, canvas.width() - value_column - 1), style);
    if (changed) canvas.put(end, y, U'*', changed_style);
    canvas.put(end + 2, y, row.trouble, muted);
  }

  Query<Locals> locals_;
  std::map<std::string, Query<std::vector<Variable>>> expansions_;
  std::set<std::string> open_;
  std::vector<Row> rows_;
  std::optional<Selected> selected_;
  ListCursor cursor_;
  Changes changes_;
  int visible_end_ = 0;
  bool has_answered_ = false;
};

}  // namespace

std::unique_ptr<Pane> make_locals_pane() { return std::make_unique<LocalsPane>(); }

}  // namespace warpsight::console
