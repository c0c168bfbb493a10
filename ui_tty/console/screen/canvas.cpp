#include "ui_tty/console/screen/canvas.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace warpsight::console {
namespace {

constexpr int tab_stop = 4;

// Calls visit(glyph, cells) until it returns false. `column` counts from where the tab stops do.
template <class Visit>
void each_glyph(std::string_view text, int column, Visit visit) {
  std::string safe;
  if (!std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) text = safe = printable(text);
  for (std::size_t at = 0; at < text.size();) {
    char32_t glyph = static_cast<unsigned char>(text[at]);
    int cells = 1;
    if (const auto character = glyph < 0x80 ? std::nullopt : first_character(text.substr(at))) {
      const auto columns = columns_of(character->code);
      glyph = columns ? character->code : U'?';
      cells = columns.value_or(1);
      at += character->bytes;
    } else {
      ++at;
    }
    const int repeats = glyph == U'\t' ? tab_stop - column % tab_stop : 1;
    for (int n = 0; n < repeats; ++n) {
      if (!visit(glyph < U' ' ? U' ' : glyph, cells)) return;
      column += cells;
    }
  }
}

Rect overlap(Rect a, Rect b) {
  const int x = std::max(a.x, b.x);
  const int y = std::max(a.y, b.y);
  return {x, y, std::max(0, std::min(a.x + a.width, b.x + b.width) - x),
          std::max(0, std::min(a.y + a.height, b.y + b.height) - y)};
}

}  // namespace

CellStyle cell_style_of(Style style) {
  switch (style) {
    case Style::plain: return plain;
    case Style::heading:
    case Style::name: return strong();
    case Style::muted:
    case Style::comment: return muted;
    case Style::good: return {Color::good};
    case Style::warning: return {Color::warning};
    case Style::bad: return strong(Color::bad);
    case Style::place: return {Color::accent};
    case Style::number: return {Color::number};
    case Style::keyword: return {Color::keyword};
    case Style::string: return {Color::string};
  }
  return plain;
}

Text text_of(const Line& line) {
  Text text;
  for (const auto& span : line) text.push_back({span.text, cell_style_of(span.style)});
  return text;
}

int width_of(std::string_view text) {
  int width = 0;
  each_glyph(text, 0, [&](char32_t, int cells) {
    width += cells;
    return true;
  });
  return width;
}

int width_of(const Text& text) {
  int width = 0;
  for (const auto& run : text) width += width_of(run.text);
  return width;
}

std::string elided(std::string_view text, int width) {
  if (width_of(text) <= width) return std::string(text);
  std::string start;
  int used = 0;
  each_glyph(text, 0, [&](char32_t glyph, int cells) {
    used += cells;
    if (used < width) start += utf8(glyph);
    return used < width;
  });
  return width > 0 ? start + "…" : start;
}

std::vector<Text> wrapped(const Text& text, int width) {
  struct Piece {
    char32_t glyph;
    int cells;
    CellStyle style;
  };
  std::vector<Piece> pieces;
  int total = 0;
  for (const auto& run : text) {
    each_glyph(run.text, total, [&](char32_t glyph, int cells) {
      pieces.push_back({glyph, cells, run.style});
      total += cells;
      return true;
    });
  }
  if (total <= width || width < 2) return {text};

  const auto blanks = std::ranges::find_if(pieces, [](auto& piece) { return piece.glyph != U' '; }) - pieces.begin();
  const int indent = std::min<int>(blanks, width / 3);
  std::vector<Text> lines;
  for (std::size_t start = 0; start < pieces.size();) {
    auto& line = lines.emplace_back();
    int used = start == 0 ? 0 : indent;
    line.push_back({std::string(used, ' ')});
    std::size_t end = start;
    std::size_t last_blank = 0;
    for (; end < pieces.size(); ++end) {
      if (pieces[end].glyph == U' ' && used > width / 3) last_blank = end;
      used += pieces[end].cells;
      if (used > width && end > start) break;
    }
    if (end < pieces.size() && last_blank > start) end = last_blank;
    for (; start < end; ++start) {
      if (line.back().style != pieces[start].style) line.push_back({"", pieces[start].style});
      line.back().text += utf8(pieces[start].glyph);
    }
    while (start < pieces.size() && pieces[start].glyph == U' ') ++start;
  }
  return lines;
}

Screen::Screen(int width, int height)
    : width_(std::max(width, 0)), height_(std::max(height, 0)), cells_(width_ * height_) {}

std::string Screen::row(int y) const {
  std::string text;
  for (int x = 0; x < width_; ++x) {
    if (at(x, y).glyph != 0) text += utf8(at(x, y).glyph);
    if (at(x, y).accent != 0) text += utf8(at(x, y).accent);
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

std::string Screen::text() const {
  std::string rows;
  for (int y = 0; y < height_; ++y) rows += row(y) + '\n';
  return rows;
}

void Screen::click(Point point) const {
  for (auto button = buttons_.rbegin(); button != buttons_.rend(); ++button) {
    if (!button->area.contains(point.x, point.y)) continue;
    button->action({point.x - button->area.x, point.y - button->area.y});
    return;
  }
}

Canvas Canvas::part(Rect area) const {
  return {*screen_, overlap(area_, {area_.x + area.x, area_.y + area.y, area.width, area.height})};
}

void Canvas::set(int x, int y, char32_t glyph, int cells, CellStyle style) const {
  x += area_.x;
  y += area_.y;
  // Overwriting half of a wide character erases the other half.
  if (x > 0 && screen_->at(x, y).glyph == 0) screen_->at(x - 1, y).glyph = U' ';
  if (x + cells < screen_->width() && screen_->at(x + cells, y).glyph == 0) screen_->at(x + cells, y).glyph = U' ';
  screen_->at(x, y) = {glyph, 0, style};
  if (cells == 2) screen_->at(x + 1, y) = {0, 0, style};
}

int Canvas::write(int x, int y, std::string_view text, CellStyle style, int origin) const {
  if (y < 0 || y >= height()) return x + width_of(text);
  int base = -1;
  each_glyph(text, x - origin, [&](char32_t glyph, int cells) {
    if (cells == 0) {
      if (base >= 0) screen_->at(area_.x + base, area_.y + y).accent = glyph;
      return true;
    }
    base = x >= 0 && x + cells <= width() ? x : -1;
    if (base >= 0) set(x, y, glyph, cells, style);
    x += cells;
    return x <= width();
  });
  return x;
}

int Canvas::put(int x, int y, std::string_view text, CellStyle style) const { return write(x, y, text, style, x); }

int Canvas::put(int x, int y, const Text& text) const {
  const int origin = x;
  for (const auto& run : text) {
    if (x <= width()) x = write(x, y, run.text, run.style, origin);
  }
  return x;
}

void Canvas::put_right(int end, int y, std::string_view text, CellStyle style) const {
  put(end - width_of(text), y, text, style);
}

void Canvas::put(int x, int y, char32_t glyph, CellStyle style) const {
  if (x >= 0 && x < width() && y >= 0 && y < height()) set(x, y, glyph, 1, style);
}

void Canvas::fill(Rect area, char32_t glyph, CellStyle style) const {
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) put(x, y, glyph, style);
  }
}

void Canvas::set_background(Rect area, Background background) const {
  area = part(area).area_;
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) screen_->at(x, y).style.background = background;
  }
}

void Canvas::fade() const {
  for (int y = area_.y; y < area_.y + height(); ++y) {
    for (int x = area_.x; x < area_.x + width(); ++x) screen_->at(x, y).style = muted;
  }
}

void Canvas::on_click(Rect area, std::function<void(Point)> action) const {
  screen_->buttons_.push_back({part(area).area_, std::move(action)});
}

}  // namespace warpsight::console
