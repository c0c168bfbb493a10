#pragma once

#include <string_view>

#include "ui_tty/console/console.hpp"

namespace warpsight::testing {

// The console over a real session, drawn to memory. Each call returns when nothing is left to fetch.
class ConsoleDriver {
 public:
  ConsoleDriver(int width, int height, SessionOptions options = {});
  ~ConsoleDriver();
  ConsoleDriver(const ConsoleDriver&) = delete;
  ConsoleDriver& operator=(const ConsoleDriver&) = delete;

  // With nothing remembered of the file, unless `remembering`.
  void open(const Path& file, const std::vector<std::string>& commands = {}, bool remembering = false);
  void type(std::string_view ascii);
  void press(console::Key key, int times = 1);
  // At the start of the first occurrence.
  void click_on(std::string_view text);
  void resize(int width, int height);
  void settle();

  const console::Screen& screen() const { return *screen_; }
  std::string text() const { return screen_->text(); }
  // The first row that has it. These fail, showing the screen, if there is none.
  std::string row_with(std::string_view text) const;
  console::Point find(std::string_view text) const;

  Session session;
  Interpreter interpreter{session};

 private:
  int width_;
  int height_;
  bool changed_ = false;
  std::uint64_t drawn_view_ = 0;
  std::optional<console::Console> console_;
  const console::Screen* screen_ = nullptr;
};

// The width of a character depends on the locale.
void use_utf8_locale();

}  // namespace warpsight::testing
