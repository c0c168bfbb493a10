#pragma once

#include <string>
#include <string_view>

#include "ui_tty/console/screen/key.hpp"

namespace warpsight::console {

// One line of text, with a shell's editing keys. libedit needs the terminal to itself, so it can't serve in a pane.
class LineEditor {
 public:
  const std::string& text() const { return text_; }
  void set(std::string text);
  // False for a key that doesn't edit.
  bool on_key(Key key);
  // In the canvas's first row, scrolled to show the caret.
  void draw(const Canvas& canvas) const;

 private:
  std::size_t before(std::size_t at) const;
  std::size_t after(std::size_t at) const;
  void cut(std::size_t from, std::size_t to, bool keep);

  std::string text_;
  std::string cut_;
  std::size_t caret_ = 0;
};

}  // namespace warpsight::console
