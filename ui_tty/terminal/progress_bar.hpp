#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace warpsight {

// "[#####...............] 25/100 rank25.core", cut to `width` columns.
std::string progress_line(std::size_t done, std::size_t total, std::string_view label, std::size_t width);

// Redraws the last line of standard error, if that is a terminal. An empty text erases it.
void show_status(std::string_view text);

// One line on standard error that is redrawn in place, and erased at the end. It draws only on a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(std::size_t done, std::string_view label);

 private:
  std::size_t total_;
  bool enabled_;
  std::chrono::steady_clock::time_point last_drawn_;
};

}  // namespace warpsight
