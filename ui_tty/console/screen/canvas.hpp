#pragma once

// The console draws into memory: a Screen is a grid of cells, and a Canvas is a clipped window on it. Only the
// Terminal knows what the cells come to look like.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight::console {

enum class Color : std::uint8_t { plain, muted, accent, good, warning, bad, number, keyword, string };
// Any but `plain` brings its own colors, so that it reads on light and dark terminals alike.
enum class Background : std::uint8_t { plain, bar, selected, current, fault };

struct CellStyle {
  Color color = Color::plain;
  bool bold = false;
  bool reverse = false;
  Background background = Background::plain;

  bool operator==(const CellStyle&) const = default;
};

constexpr CellStyle plain{};
constexpr CellStyle muted{Color::muted};
constexpr CellStyle strong(Color color = Color::plain) { return {.color = color, .bold = true}; }
constexpr CellStyle badge(Color color) { return {.color = color, .bold = true, .reverse = true}; }
CellStyle cell_style_of(Style style);

struct Segment {
  std::string text;
  CellStyle style;
};
using Text = std::vector<Segment>;

Text text_of(const Line& line);
// In cells, as Canvas::put would draw it.
int width_of(std::string_view text);
int width_of(const Text& text);
// Ends in an ellipsis if it had to be cut.
std::string elided(std::string_view text, int width);
// Breaks at blanks where it can. Later lines are indented as the first is.
std::vector<Text> wrapped(const Text& text, int width);

struct Cell {
  char32_t glyph = U' ';  // 0 in the second cell of a wide character.
  char32_t accent = 0;    // One combining character.
  CellStyle style;

  bool operator==(const Cell&) const = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool contains(int column, int row) const { return column >= x && column < x + width && row >= y && row < y + height; }
};

struct Point {
  int x = 0;
  int y = 0;
};

class Screen {
 public:
  Screen(int width, int height);

  int width() const { return width_; }
  int height() const { return height_; }
  Cell& at(int x, int y) { return cells_[y * width_ + x]; }
  const Cell& at(int x, int y) const { return cells_[y * width_ + x]; }
  // UTF-8, without trailing blanks.
  std::string row(int y) const;
  std::string text() const;

  // Runs what was last registered there.
  void click(Point point) const;

  Point caret{-1, -1};  // Where typing goes, if anywhere.

 private:
  friend class Canvas;
  struct Button {
    Rect area;
    std::function<void(Point)> action;
  };

  int width_;
  int height_;
  std::vector<Cell> cells_;
  std::vector<Button> buttons_;
};

class Canvas {
 public:
  explicit Canvas(Screen& screen) : Canvas(screen, {0, 0, screen.width(), screen.height()}) {}

  int width() const { return area_.width; }
  int height() const { return area_.height; }
  Canvas part(Rect area) const;
  Canvas below(int y) const { return part({0, y, width(), height() - y}); }
  Canvas right_of(int x) const { return part({x, 0, width() - x, height()}); }

  // These take any bytes, and return the column after the text. Tabs are expanded; control characters and bytes that
  // aren't UTF-8 are spelled out.
  int put(int x, int y, std::string_view text, CellStyle style = {}) const;
  int put(int x, int y, const Text& text) const;
  // Ending just before column `end`.
  void put_right(int end, int y, std::string_view text, CellStyle style = {}) const;
  // One cell wide.
  void put(int x, int y, char32_t glyph, CellStyle style) const;

  void fill(Rect area, char32_t glyph, CellStyle style = {}) const;
  void set_background(Rect area, Background background) const;
  void set_row_background(int y, Background background) const { set_background({0, y, width(), 1}, background); }
  void fade() const;
  void place_caret(int x, int y) const { screen_->caret = {area_.x + x, area_.y + y}; }
  // The action is told where in `area` the click was.
  void on_click(Rect area, std::function<void(Point)> action) const;

 private:
  Canvas(Screen& screen, Rect area) : screen_(&screen), area_(area) {}
  int write(int x, int y, std::string_view text, CellStyle style, int origin) const;
  void set(int x, int y, char32_t glyph, int cells, CellStyle style) const;

  Screen* screen_;
  Rect area_;
};

}  // namespace warpsight::console
