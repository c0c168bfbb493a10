#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.hpp"
#include "debugger/model/folding.hpp"
#include "debugger/session/value_text.hpp"
#include "debugger/session/watches.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {
namespace {

constexpr int warp_width = lanes_per_warp;
constexpr int widest_lane_value = 40;

struct LaneCell {
  Focus thread;
  std::string text;
  bool active = false;
  bool failed = false;
  Oddity oddity = Oddity::none;
};

struct WatchValues {
  PerLane<std::optional<LaneCell>> lanes;  // A host thread's value is in the first.
  std::string caller;                      // Empty if the values are the selected frame's own.
  const LaneCell* first() const {
    const auto* const found = std::ranges::find_if(lanes, [](const auto& cell) { return cell.has_value(); });
    return found != lanes.end() ? &**found : nullptr;
  }
  bool uniform() const {
    const auto* const one = first();
    return std::ranges::all_of(lanes, [&](const auto& cell) { return !cell || cell->text == one->text; });
  }
};

WatchValues values_by_lane(Session& session, const Watch& watch) {
  const auto context = session.context();
  const auto [values, host_value, caller] = evaluate_watch(session, context, watch.expression, watch.format);
  WatchValues result{.caller = caller};
  if (!std::holds_alternative<GpuFocus>(context.focus)) {
    result.lanes[0] = {context.focus, host_value, true};
    return result;
  }
  std::vector<NumberedValue> numbered;
  numbered.reserve(values.size());
  for (const auto& value : values) numbered.push_back({number(value.thread.lane), value.value, value.failed});
  const auto oddities = find_oddities(numbered);
  for (std::size_t at = 0; at < values.size(); ++at) {
    const auto& value = values[at];
    result.lanes.at(number(value.thread.lane)) = {value.thread, value.value, value.active, value.failed, oddities[at]};
  }
  return result;
}

std::string cell_text(const LaneCell& cell) {
  if (cell.failed || is_unavailable(cell.text)) return "?";
  return cell.oddity == Oddity::not_a_number && !is_aggregate(cell.text) ? "NaN" : cell.text;
}

std::string written(const Watch& watch) {
  return watch.format != 0 ? fmt::format("/{} {}", watch.format, watch.expression) : watch.expression;
}

class WatchPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    const auto& watches = model.preferences.watches;
    if (watches.empty()) {
      draw_message(canvas, "Press w and type an expression, to see its value in all 32 lanes of the warp.");
      return;
    }
    const int count = static_cast<int>(watches.size());
    if (count > std::exchange(known_count_, count) && drawn_) selected_ = count - 1;
    drawn_ = true;
    selected_ = std::clamp(selected_, 0, count - 1);
    std::erase_if(queries_, [&](const auto& entry) { return std::ranges::count(watches, entry.first, written) == 0; });
    name_width_ = 6;
    for (const auto& watch : watches) name_width_ = std::max(name_width_, width_of(written(watch)) + 1);
    name_width_ = std::min(name_width_, std::max(8, canvas.width() / 5));

    choose_collapsed(model, canvas);

    // A watch's height is known only after it has been drawn.
    heights_.resize(count, 1);
    top_ = std::min(top_, selected_);
    while (top_ > 0 && std::accumulate(heights_.begin() + top_ - 1, heights_.end(), 1) <= canvas.height()) --top_;
    for (; !draw_from_top(model, canvas) && top_ < selected_; ++top_) {
      canvas.fill({0, 0, canvas.width(), canvas.height()}, U' ');
    }
  }

  bool on_key(Model& model, Key key) override {
    auto& watches = model.preferences.watches;
    if (watches.empty()) return false;
    selected_ = std::clamp<int>(selected_, 0, std::ssize(watches) - 1);
    auto& chosen = watches[selected_];
    switch (key) {
      case keys::up: --selected_; break;
      case keys::down: ++selected_; break;
      case keys::home: selected_ = 0; break;
      case keys::end: selected_ = known_count_; break;
      case keys::left: move_focus(model, FocusUnit::lane, -1); break;
      case keys::right: move_focus(model, FocusUnit::lane, 1); break;
      case ' ':
        if (expanded_.erase(written(chosen)) == 0) expanded_.insert(written(chosen));
        break;
      case 'x': chosen.format = next_in<char>({0, 'x', 'd', 't'}, chosen.format); break;
      case 'D':
      case keys::erase: watches.erase(watches.begin() + selected_); break;
      case '=':
        model.ask({.label = "Watch", .text = written(chosen), .on_answer = [&watches, chosen](const std::string& text) {
                     std::ranges::replace(watches, chosen, parse_watch(text));
                   }});
        break;
      case keys::enter: focus_on_odd_lane(model, chosen); break;
      default: return false;
    }
    return true;
  }

  std::vector<Hint> hints() const override {
    return {{"w", "add"},    {"←→", "lane"},  {"Enter", "odd lane"}, {"Space", "all lanes"},
            {"x", "format"}, {"D", "delete"}, {"=", "edit"}};
  }

 private:
  struct LaneGrid {
    int widest = 2;
    int per_row = warp_width;
    int room = 0;  // The columns left for the cells.
  };

  static LaneGrid grid_for(const WatchValues& values, int width) {
    LaneGrid grid{.room = width};
    for (const auto& cell : values.lanes) grid.widest = std::max(grid.widest, cell ? width_of(cell_text(*cell)) : 0);
    grid.widest = std::min(grid.widest, widest_lane_value);
    while (grid.per_row > 1 && grid.room / grid.per_row < grid.widest + 1) {
      grid.per_row /= 2;
      grid.room = width - row_label_width;
    }
    return grid;
  }

  // A collapsed watch takes one row, with the focused lane's value. Arrays and structs start so. While the rest don't
  // fit together, the tallest of them collapses too, unless it is selected.
  void choose_collapsed(Model& model, const Canvas& canvas) {
    const auto& watches = model.preferences.watches;
    collapsed_.assign(watches.size(), false);
    std::vector<std::pair<int, int>> collapsible;  // The rows that it would save, and its index.
    int rows = static_cast<int>(watches.size());
    for (int at = 0; model.view.stop() != nullptr && at < std::ssize(watches); ++at) {
      const auto& values = values_of(model, watches[at]);
      if (!values || values->first() == nullptr || values->uniform()) continue;
      const bool expanded = expanded_.contains(written(watches[at]));
      collapsed_[at] = !expanded && is_aggregate(values->first()->text);
      if (collapsed_[at]) continue;
      const int extra = warp_width / grid_for(*values, canvas.width() - name_width_ - 1).per_row;
      rows += extra;
      if (!expanded && at != selected_) collapsible.emplace_back(extra, at);
    }
    std::ranges::sort(collapsible, std::greater());
    for (const auto& [extra, at] : collapsible) {
      if (rows <= canvas.height() || extra == 1) break;
      collapsed_[at] = true;
      rows -= extra;
    }
  }

  // False if the selected watch didn't fit.
  bool draw_from_top(Model& model, const Canvas& canvas) {
    const auto& watches = model.preferences.watches;
    int y = 0;
    heading_ = {};
    bool fits = false;
    note = top_ > 0 ? "more ↑" : "";
    for (int at = top_; at < std::ssize(watches) && y < canvas.height(); ++at) {
      const int start = std::exchange(y, draw_watch(model, canvas, y, at));
      heights_[at] = y - start;
      fits = fits || (at == selected_ && y <= canvas.height());
      if (at + 1 < std::ssize(watches) ? y >= canvas.height() : y > canvas.height()) note = "more ↓";
    }
    return fits;
  }

  const Answer<WatchValues>& values_of(Model& model, const Watch& watch) {
    return queries_[written(watch)].get(model.fetcher, Scope::frame, "",
                                        [&model, watch] { return values_by_lane(model.session, watch); });
  }

  int draw_watch(Model& model, const Canvas& canvas, int y, int at) {
    const auto& watch = model.preferences.watches[at];
    const Answer<WatchValues> none;
    const auto& values = model.view.stop() != nullptr ? values_of(model, watch) : none;
    const auto label = [&](int row) {
      if (values && !values->caller.empty()) canvas.put(0, row, "↑", muted);
      canvas.put(1, row, elided(written(watch), name_width_ - 1), strong(Color::accent));
      if (active && at == selected_) canvas.set_background({0, row, name_width_ + 1, 1}, Background::selected);
      canvas.on_click({0, row, name_width_, 1}, [this, at](Point) { selected_ = at; });
    };
    const auto table = canvas.right_of(name_width_ + 1);
    if (at == selected_ && values && !values->caller.empty()) note = "↑ in " + values->caller;
    if (!values || values->first() == nullptr) {
      label(y);
      table.put(1, y, values.error.empty() ? "…" : values.error, muted);
      return y + 1;
    }
    if (values->uniform()) {
      label(y);
      draw_uniform(table, y, watch, values);
      return y + 1;
    }

    if (collapsed_[at]) {
      label(y);
      draw_collapsed(model, table, y, watch, values);
      return y + 1;
    }

    const auto [widest, per_row, room] = grid_for(*values, table.width());
    const auto cells = table.right_of(table.width() - room);
    const int pitch = std::max(2, std::min(room / per_row, std::max(widest + 3, 4 * warp_width / per_row)));
    if (std::exchange(heading_, {per_row, pitch}) != std::pair(per_row, pitch)) {
      for (int column = 0; column < per_row; ++column) {
        cells.put_right((column + 1) * pitch - 1, y, fmt::format("{}{}", per_row < warp_width ? "+" : "", column),
                        muted);
      }
      canvas.put(1, y++, "lane", muted);
    }
    label(y);
    for (int lane = 0; lane < warp_width; ++lane) {
      const int row = y + lane / per_row;
      if (per_row < warp_width && lane % per_row == 0) table.put_right(2, row, std::to_string(lane), muted);
      if (!values->lanes[lane]) continue;
      draw_cell(model, cells.part({lane % per_row * pitch, row, pitch, 1}), watch, *values->lanes[lane], values.epoch);
    }
    const auto* const focus = model.view.gpu_focus();
    if (at == selected_ && focus != nullptr && values->lanes[number(focus->lane)]) {
      const auto& cell = *values->lanes[number(focus->lane)];
      if (cell_text(cell) != cell.text || width_of(cell.text) >= pitch) note = cell.text;
    }
    return y + warp_width / per_row;
  }

  bool has_changed(const Watch& watch, const LaneCell& cell, std::uint64_t epoch) {
    return !cell.failed && changes_.changed(epoch, identity_of(cell.thread) + written(watch), cell.text);
  }

  void draw_uniform(const Canvas& table, int y, const Watch& watch, const Answer<WatchValues>& values) {
    bool changed = false;
    for (const auto& cell : values->lanes) changed = (cell && has_changed(watch, *cell, values.epoch)) || changed;
    const auto& cell = *values->first();
    const bool odd = cell.oddity != Oddity::none;
    const int end = table.put(1, y,
                              cell.text + (odd       ? "!"
                                           : changed ? "*"
                                                     : ""),
                              odd           ? strong(Color::bad)
                              : changed     ? changed_style
                              : cell.failed ? muted
                                            : plain);
    if (!cell.failed && std::holds_alternative<GpuFocus>(cell.thread)) table.put(end + 2, y, "in every lane", muted);
  }

  void draw_collapsed(Model& model, const Canvas& table, int y, const Watch& watch, const Answer<WatchValues>& values) {
    const auto* const focus = model.view.gpu_focus();
    const auto* const own =
        focus != nullptr && values->lanes[number(focus->lane)] ? &*values->lanes[number(focus->lane)] : values->first();
    std::vector<std::uint32_t> flagged;
    for (std::uint32_t lane = 0; lane < lanes_per_warp; ++lane) {
      if (values->lanes[lane] && values->lanes[lane]->oddity != Oddity::none) flagged.push_back(lane);
    }
    const Text after{{fmt::format("  in lane {}", number(std::get<GpuFocus>(own->thread).lane)), muted},
                     {flagged.empty() ? "" : elided("  ! " + describe_positions(flagged), 16), strong(Color::bad)}};
    const int end = table.put(1, y, elided(own->text, table.width() - 2 - width_of(after)),
                              has_changed(watch, *own, values.epoch) ? changed_style : plain);
    table.put(end, y, after);
  }

  void draw_cell(Model& model, const Canvas& canvas, const Watch& watch, const LaneCell& cell, std::uint64_t epoch) {
    const bool changed = has_changed(watch, cell, epoch);
    const bool odd = cell.oddity != Oddity::none;
    CellStyle style = odd ? strong(Color::bad) : changed ? changed_style : cell.active && !cell.failed ? plain : muted;
    const int end = canvas.width() - 1;
    canvas.put(end, 0, odd ? U'!' : changed ? U'*' : cell.active ? U' ' : U'·', style);
    const auto thread = std::get<GpuFocus>(cell.thread);
    const auto* const focus = model.view.gpu_focus();
    if (focus != nullptr && focus->lane == thread.lane) style = badge(odd ? Color::bad : Color::accent);
    canvas.put_right(end, 0, elided(cell_text(cell), end), style);
    canvas.on_click({0, 0, canvas.width(), 1},
                    [&model, thread](Point) { model.run(focus_command(thread.slot, thread.lane)); });
  }

  void focus_on_odd_lane(Model& model, const Watch& watch) {
    const auto& values = queries_[written(watch)].last();
    const auto* const focus = model.view.gpu_focus();
    if (!values || focus == nullptr) return;
    for (std::uint32_t step = 1; step <= lanes_per_warp; ++step) {
      const auto lane = (number(focus->lane) + step) % lanes_per_warp;
      if (!values->lanes[lane] || values->lanes[lane]->oddity == Oddity::none) continue;
      model.run(focus_command(focus->slot, static_cast<LaneId>(lane)));
      return;
    }
    model.tell("No lane stands out.");
  }

  static constexpr int row_label_width = 3;

  std::map<std::string, Query<WatchValues>> queries_;
  Changes changes_;
  std::set<std::string> expanded_;
  std::vector<bool> collapsed_;
  std::vector<int> heights_;
  int selected_ = 0;
  int top_ = 0;
  int known_count_ = 0;
  bool drawn_ = false;
  int name_width_ = 0;
  std::pair<int, int> heading_;  // The number and width of the columns under the last heading.
};

}  // namespace

std::unique_ptr<Pane> make_watch_pane() { return std::make_unique<WatchPane>(); }

}  // namespace warpsight::console
