#pragma once

// The real terminal, through ncurses, which knows its dialect and sends only what has changed.

#include <memory>
#include <optional>
#include <vector>

#include "ui_tty/console/screen/key.hpp"

namespace warpsight::console {

// Whether standard input and output are a terminal that can move its cursor.
bool terminal_is_capable();

class Terminal {
 public:
  // Takes the terminal over until destruction. Fails if it isn't capable.
  Terminal();
  ~Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  Rect size() const;
  void show(const Screen& screen);
  // What has been typed so far. Empty once the terminal has hung up.
  std::optional<std::vector<Input>> read();
  // Takes up the window's present size, and repaints all of it with the next show().
  void refit();
  // Gives the terminal back and stops the process, as Ctrl-Z does. Returns when it is continued.
  void suspend();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsight::console
