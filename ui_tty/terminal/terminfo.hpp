#pragma once

#include <optional>
#include <string>

namespace warpsight {

// A packaged ncurses looks for terminal descriptions only in the folder that it was built for, and conda's only under
// names like 78/xterm where systems have x/xterm. While this lives, ncurses is handed the description itself, from the
// system's folders or else from those packaged with the program. The debugged program's environment stays as it was.
class SystemTerminfo {
 public:
  // An empty name means $TERM.
  explicit SystemTerminfo(std::string terminal = {});
  ~SystemTerminfo();
  SystemTerminfo(const SystemTerminfo&) = delete;
  SystemTerminfo& operator=(const SystemTerminfo&) = delete;

 private:
  std::optional<std::string> original_;
};

}  // namespace warpsight
