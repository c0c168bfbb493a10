#include "ui_tty/terminal/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "ui_tty/terminal/output.hpp"

namespace warpsight {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

}  // namespace

std::string progress_line(std::size_t done, std::size_t total, std::string_view label, std::size_t width) {
  constexpr std::size_t cells = 24;
  const auto filled = total == 0 ? cells : std::min(done, total) * cells / total;
  auto line = fmt::format("[{:.<{}}] {}/{} {}", std::string(filled, '#'), cells, done, total, label);
  std::ranges::replace_if(line, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return line.substr(0, width);
}

void show_status(std::string_view text) {
  if (is_capable_terminal(STDERR_FILENO)) std::fputs((erase_line + std::string(text)).c_str(), stderr);
}

ProgressBar::ProgressBar(std::size_t total)
    : total_(total), enabled_(total > 1 && is_capable_terminal(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
  if (enabled_) std::fputs(erase_line, stderr);
}

void ProgressBar::show(std::size_t done, std::string_view label) {
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || now - last_drawn_ < std::chrono::milliseconds(50)) return;
  last_drawn_ = now;
  winsize size{};
  const std::size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
  std::fputs((erase_line + progress_line(done, total_, label, columns - 1)).c_str(), stderr);
}

}  // namespace warpsight
