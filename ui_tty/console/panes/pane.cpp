#include "ui_tty/console/panes/pane.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace warpsight::console {

bool ListCursor::on_key(Key key) {
  const int page = std::max(1, height_ - 1);
  switch (key) {
    case keys::up: --row; break;
    case keys::down: ++row; break;
    case keys::page_up:
      row -= page;
      top -= page;
      break;
    case keys::page_down:
      row += page;
      top += page;
      break;
    case keys::home: row = 0; break;
    case keys::end: row = count_; break;
    default: return false;
  }
  row = std::clamp(row, 0, std::max(0, count_ - 1));
  return true;
}

void ListCursor::jump(int to) {
  row = to;
  jumped_ = true;
}

void ListCursor::fit(int count, const Canvas& canvas, int margin) {
  count_ = count;
  height_ = std::max(1, canvas.height());
  margin = std::min(margin, (height_ - 1) / 3);
  row = std::clamp(row, 0, std::max(0, count - 1));
  const bool in_view = row >= top + margin && row < top + height_ - margin;
  if (std::exchange(jumped_, false) && !in_view) top = row - height_ * 2 / 5;
  top = std::clamp(top, row + margin + 1 - height_, row - margin);
  top = std::clamp(top, 0, std::max(0, count - height_));
  canvas.on_click({0, 0, canvas.width(), bottom() - top}, [this](Point point) { row = top + point.y; });
}

std::string short_count(std::uint64_t count) {
  if (count < 10'000) return std::to_string(count);
  return count < 1'000'000 ? fmt::format("{}k", count / 1000) : fmt::format("{}M", count / 1'000'000);
}

void draw_message(const Canvas& canvas, std::string_view message, CellStyle style) {
  int y = 0;
  for (const auto line : split_lines(message)) {
    for (const auto& row : wrapped({{std::string(line), style}}, canvas.width() - 2)) canvas.put(1, y++, row);
  }
}

bool require_stop(Model& model, const Canvas& canvas) {
  if (model.view.stop() != nullptr) return true;
  if (!model.busy() || model.running_long()) draw_message(canvas, model.view.why_no_stop());
  return false;
}

bool require_gpu_thread(Model& model, const Canvas& canvas) {
  if (!require_stop(model, canvas)) return false;
  if (model.view.gpu_focus() == nullptr) draw_message(canvas, "The focus is not on a GPU thread.");
  return model.view.gpu_focus() != nullptr;
}

}  // namespace warpsight::console
