#include <fmt/format.h>

#include <algorithm>

#include "ui_tty/console/chrome.hpp"
#include "ui_tty/console/keymap.hpp"

namespace warpsight::console {
namespace {

constexpr int help_column_width = 39;

struct HelpSection {
  std::string_view title;
  std::vector<Hint> hints;
};

std::vector<Hint> hints_of(KeyGroup group, std::vector<Hint> hints = {}) {
  auto at = hints.begin();
  for (const auto& binding : bindings()) {
    if (binding.group == group) at = hints.insert(at, binding.hint) + 1;
  }
  return hints;
}

std::vector<HelpSection> help_sections(const Model& model) {
  return {
      model.is_replay() ? HelpSection{"Replay", hints_of(KeyGroup::replay)}
                        : HelpSection{"Run", hints_of(KeyGroup::run, {{"b F9", "breakpoint on this line"},
                                                                      {"t", "run to this line"}})},
      {"Move the focus", hints_of(KeyGroup::focus)},
      {"Look", hints_of(KeyGroup::look, {{":", "any command, as in gdb"}})},
      {"Panes",
       {{"0-9 B X", "the pane with that key"},
        {"Tab", "next pane (Shift: previous)"},
        {"( )", "previous, next tab"},
        {"↑↓←→ hjkl", "move; PgUp, PgDn, Home, End"},
        {"z", "zoom"},
        {"+ -", "taller, shorter"},
        {"Ctrl-L", "repaint"},
        {"q", "quit"}}},
      {"Source", {{"/ N P", "search; next, previous"}, {"g", "go to a line or function"}, {"o", "open a file"}}},
      {"In other panes",
       {{"Enter", "choose, open or set"},
        {"v", "other view; memory's space"},
        {"x", "format; GPU's next device"},
        {"=", "set a value or condition"},
        {"D Del", "delete"},
        {"a Space", "add, switch a breakpoint"},
        {"W M C", "memory: width, map, compare"},
        {"N", "GPU's next notable warp"}}},
      {"Marks",
       {{"▶", "the focused thread is here"},
        {"!", "the fault; NaN or outlier"},
        {"● ○", "breakpoint: on, off"},
        {"32", "threads at this line"},
        {"*", "changed since the last stop"},
        {"·", "inactive lane"},
        {"?", "unavailable in this lane"}}},
  };
}

}  // namespace

void draw_help(const Model& model, const Canvas& canvas, int& top) {
  canvas.fill({0, 0, canvas.width(), canvas.height()}, U' ');
  std::vector<int> heights(std::clamp(canvas.width() / help_column_width, 1, 4));
  struct Row {
    Point place;
    Text text;
  };
  std::vector<Row> rows;
  const int margin = std::max<int>(0, canvas.width() - std::ssize(heights) * help_column_width) / 2 + 1;
  for (const auto& section : help_sections(model)) {
    const auto shortest = std::ranges::min_element(heights);
    const int x = margin + static_cast<int>(shortest - heights.begin()) * help_column_width;
    int& y = *shortest;
    rows.push_back({{x, y++}, {{std::string(section.title), strong()}}});
    for (const auto& hint : section.hints) {
      rows.push_back({{x, y}, {{std::string(hint.keys), strong(Color::accent)}}});
      rows.push_back({{x + 10, y++}, {{std::string(hint.action)}}});
    }
    ++y;
  }
  const int spare = canvas.height() - (std::ranges::max(heights) - 1);
  top = std::clamp(top, 0, std::max(0, -spare));
  for (const auto& row : rows) canvas.put(row.place.x, row.place.y - top + std::max(0, spare / 3), row.text);
  if (top < -spare) canvas.put_right(canvas.width() - 1, canvas.height() - 1, " more ↓", strong(Color::warning));
}

}  // namespace warpsight::console
