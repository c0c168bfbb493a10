#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace warpsight::testing {

// A real terminal: a tmux server of its own, with a shell whose state folder is empty at first.
class Tmux {
 public:
  Tmux(int width, int height);
  ~Tmux();
  Tmux(const Tmux&) = delete;
  Tmux& operator=(const Tmux&) = delete;

  // `environment` is for env: {"TERM=vt100"}. Afterwards the shell prints "ended with N".
  void start_warpsight(const std::vector<std::string>& arguments, const std::vector<std::string>& environment = {});
  int warpsight_id() const;

  // By tmux's names: "n", "Enter", "C-c".
  void press(std::vector<std::string> keys);
  void type(const std::string& text);
  void type_line(const std::string& text);
  std::string command(std::vector<std::string> words);

  std::string screen();
  // These return the screen, or fail with it after a generous time.
  std::string wait_for(const std::vector<std::string>& texts);
  std::string wait_until(const std::function<bool(const std::string& screen)>& holds, const std::string& what);

 private:
  TemporaryFolder folder_;
};

}  // namespace warpsight::testing
