#include "ui_tty/console/screen/transcript.hpp"

#include <algorithm>
#include <utility>

#include "base/unicode.hpp"

namespace warpsight::console {

void Transcript::add(Text line) {
  lines_.push_back(std::move(line));
  line_open_ = false;
  if (scrolled_ > 0) ++scrolled_;
  if (lines_.size() > most_lines) lines_.pop_front();
}

void Transcript::add_bytes(std::string_view bytes) {
  for (const char byte : bytes) {
    if (!line_open_ || lines_.back()[0].text.size() >= longest_line + (continues_character(byte) ? 4 : 0)) add({{}});
    line_open_ = byte != '\n';
    const bool overwrites = std::exchange(returned_, byte == '\r');
    if (byte == '\n' || byte == '\r') continue;
    auto& text = lines_.back()[0].text;
    if (overwrites) text.clear();
    text += byte;
  }
}

bool Transcript::on_key(Key key) {
  switch (key) {
    case keys::up: ++scrolled_; break;
    case keys::down: --scrolled_; break;
    case keys::page_up: scrolled_ += page_; break;
    case keys::page_down: scrolled_ -= page_; break;
    case keys::home: scrolled_ = static_cast<int>(lines_.size()); break;
    case keys::end: scrolled_ = 0; break;
    default: return false;
  }
  scrolled_ = std::max(scrolled_, 0);
  return true;
}

void Transcript::draw(const Canvas& canvas) {
  const int count = static_cast<int>(lines_.size());
  page_ = std::max(1, canvas.height() - 1);
  int first_page = 0;
  for (int rows = 0; scrolled_ > 0 && first_page < count; ++first_page) {
    rows += static_cast<int>(wrapped(lines_[first_page], canvas.width()).size());
    if (rows > canvas.height()) break;
  }
  scrolled_ = std::clamp(scrolled_, 0, std::max(0, count - std::max(first_page, 1)));

  std::deque<Text> rows;
  for (int at = count - scrolled_ - 1; at >= 0 && std::ssize(rows) < canvas.height(); --at) {
    const auto pieces = wrapped(lines_[at], canvas.width());
    rows.insert(rows.begin(), pieces.begin(), pieces.end());
  }
  int y = std::min<int>(0, canvas.height() - std::ssize(rows));
  for (const auto& row : rows) canvas.put(0, y++, row);
}

}  // namespace warpsight::console
