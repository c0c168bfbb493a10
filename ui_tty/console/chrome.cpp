#include "ui_tty/console/chrome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace warpsight::console {
namespace {

constexpr int most_message_rows = 5;

void draw_border(const Canvas& frame, const Area& area, CellStyle style) {
  const int right = frame.width() - 1;
  const int bottom = frame.height() - 1;
  frame.fill({0, 0, frame.width(), 1}, U'─', style);
  if (area.inside.x > area.frame.x) {
    frame.fill({0, 1, 1, bottom}, U'│', style);
    frame.put(0, 0, area.boxed ? U'╭' : U'┬', style);
  }
  if (!area.boxed) return;
  frame.fill({right, 1, 1, bottom}, U'│', style);
  frame.fill({0, bottom, right, 1}, U'─', style);
  frame.put(right, 0, U'╮', style);
  frame.put(0, bottom, U'╰', style);
  frame.put(right, bottom, U'╯', style);
}

enum class TabSize { whole, short_behind, all_short, key_behind };

Text tab_text(const Model& model, const Area& area, PaneId pane, TabSize size) {
  static constexpr std::array<std::string_view, pane_count> short_titles{
      "Source", "SASS", "PTX", "Vars", "Regs", "Stk", "Brk", "Watch", "Mem", "GPU", "Diag", "Out", "Cmd"};
  const auto label = label_of(pane);
  const bool in_front = pane == area.front;
  const bool whole = size == TabSize::whole || (in_front && size != TabSize::all_short);
  const auto title = whole ? label.title : size == TabSize::key_behind ? "" : short_titles[static_cast<int>(pane)];
  const bool active = pane == model.preferences.arrangement.active;
  const bool has_news =
      !in_front && ((pane == PaneId::output && model.output_unseen) || (pane == PaneId::commands && model.log_unseen));
  const CellStyle style = active ? badge(Color::accent) : in_front ? strong() : muted;
  const bool padded = size <= TabSize::short_behind || pane == area.tabs.back();
  return {{" ", padded ? style : plain},
          {std::string(1, label.key), active ? style : CellStyle{Color::accent}},
          {title.empty() ? "" : " " + std::string(title), style},
          {has_news ? "*" : "", changed_style},
          {padded ? " " : "", style}};
}

std::vector<Text> message_rows(const StatusMessage& status_message, int width) {
  std::vector<Text> rows;
  for (const auto line : split_lines(status_message.text)) {
    if (std::ssize(rows) > most_message_rows) break;
    std::ranges::move(wrapped({{std::string(line), strong(status_message.color)}}, width - 2),
                      std::back_inserter(rows));
  }
  if (std::ssize(rows) > most_message_rows) {
    rows.resize(most_message_rows);
    rows.back() = {{"… The rest is in the Commands pane.", muted}};
  }
  return rows;
}

}  // namespace

void draw_area_frame(Model& model, const Canvas& screen, const Area& area, const std::string& note, bool waiting) {
  const auto frame = screen.part(area.frame);
  const bool active = area.front == model.preferences.arrangement.active;
  draw_border(frame, area, active && area.boxed ? CellStyle{Color::accent} : muted);

  const auto width_with = [&](TabSize size) {
    int width = 2;
    for (const auto pane : area.tabs) width += width_of(tab_text(model, area, pane, size));
    return width;
  };
  const int wanted_for_note = note.empty() || area.boxed ? 0 : std::min(width_of(note) + 3, frame.width() / 3);
  auto size = TabSize::whole;
  if (width_with(size) + wanted_for_note > frame.width()) size = TabSize::short_behind;
  if (width_with(size) > frame.width()) size = TabSize::all_short;
  if (width_with(size) > frame.width() + 1) size = TabSize::key_behind;
  int x = 1;
  for (const auto pane : area.tabs) {
    const int start = std::exchange(x, frame.put(x, 0, tab_text(model, area, pane, size)));
    frame.on_click({start, 0, x - start, 1}, [&model, pane](Point) { model.activate(pane); });
  }

  const int right = frame.width() - 1;
  const bool below = area.boxed && width_of(note) + 3 > right - x;
  const int room = right - (below ? 1 : x) - 3;
  if (!note.empty() && room >= std::min(6, width_of(note))) {
    frame.put_right(right - 1, below ? frame.height() - 1 : 0, " " + elided(note, room) + " ", active ? plain : muted);
  }
  if (waiting && x < right) frame.put(right - 1, 0, U'…', strong(Color::warning));
}

void draw_hints(const Canvas& canvas, const std::vector<Hint>& hints) {
  const auto text_for = [](const Hint& hint) {
    return Text{{std::string(hint.keys), strong(Color::accent)}, {fmt::format(" {}  ", hint.action)}};
  };
  auto always = text_for({"?", "keys"});
  std::ranges::move(text_for({"q", "quit"}), std::back_inserter(always));
  const int end = canvas.width() - width_of(always) + 1;
  canvas.put(end, 0, always);
  int x = 1;
  for (const auto& hint : hints) {
    const auto same_key = [&](const Hint& other) { return other.keys == hint.keys; };
    if (&*std::ranges::find_if(hints, same_key) != &hint) continue;
    if (const auto text = text_for(hint); x + width_of(text) <= end) x = canvas.put(x, 0, text);
  }
}

int rows_of(const StatusMessage& status_message, int width) {
  return static_cast<int>(message_rows(status_message, width).size());
}

void draw_status_message(const Canvas& screen, const StatusMessage& status_message, bool keep_last_row) {
  const auto rows = message_rows(status_message, screen.width());
  int y = screen.height() - (keep_last_row ? 1 : 0) - static_cast<int>(rows.size());
  for (const auto& row : rows) {
    screen.fill({0, y, screen.width(), 1}, U' ');
    screen.put(1, y, row);
    screen.set_row_background(y++, Background::bar);
  }
}

}  // namespace warpsight::console
