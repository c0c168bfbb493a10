#pragma once

#include <deque>

#include "ui_tty/console/screen/key.hpp"

namespace warpsight::console {

// The latest lines of something that grows, and a view that follows its end unless the user has scrolled back.
class Transcript {
 public:
  static constexpr std::size_t most_lines = 10'000;
  static constexpr std::size_t longest_line = 4096;  // In bytes. A longer one is broken.

  void add(Text line);
  // Adds bytes as a terminal would: a line may come in pieces, and a carriage return starts it again.
  void add_bytes(std::string_view bytes);

  bool empty() const { return lines_.empty(); }
  int scrolled() const { return scrolled_; }
  void follow_end() { scrolled_ = 0; }
  bool on_key(Key key);
  void draw(const Canvas& canvas);

 private:
  std::deque<Text> lines_;
  bool line_open_ = false;
  bool returned_ = false;
  int scrolled_ = 0;  // Lines hidden below the view.
  int page_ = 1;
};

}  // namespace warpsight::console
