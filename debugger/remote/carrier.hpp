#pragma once

// The local program that carries a link: ssh, docker, srun. It differs from other children in three ways. It may
// borrow the terminal to ask for a password. Its input is written in whole lines, so that a second process can write
// between them. And it is asked to leave, not killed, so that the far side can clean up.

#include <sys/types.h>
#include <termios.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace warpsight::remote {

class Carrier {
 public:
  // What a pipe takes in one piece.
  static constexpr std::size_t max_line_length = 4096;

  struct Events {
    std::function<void(std::string_view)> output;
    std::function<void(std::string_view)> errors;
    std::function<void(ExitStatus)> ended;
  };

  Carrier(const std::vector<std::string>& command, Events events);
  // Closes its input, and gives it a few seconds.
  ~Carrier();
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;

  void send(std::string line);
  // Takes the terminal back, and has `keepalive` sent every two seconds. Another process sends it, so that neither
  // Ctrl-Z nor a blocked standard output looks like a dead link from the far side.
  void logged_in(const std::string& keepalive);
  bool has_terminal() const { return static_cast<bool>(terminal_); }
  // For a link that is dead already.
  void abandon() { stop(Duration::zero()); }

 private:
  void flush();
  void look_at_child();
  void lend_terminal();
  void reclaim_terminal();
  bool leaves_within(Duration limit);
  void stop(Duration patience);

  Events events_;
  SignalWatch children_;
  pid_t id_ = -1;
  pid_t keeper_ = -1;
  Descriptor input_;
  std::optional<Stream> output_;
  std::optional<Stream> errors_;
  std::deque<std::string> unsent_;
  Timer flush_timer_;
  Descriptor terminal_;  // Open while it is lent.
  termios terminal_modes_{};
};

}  // namespace warpsight::remote
