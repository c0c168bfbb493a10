#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace warpsight {

// A packaged ncurses looks for terminal descriptions only in the folder that it was built for. While this lives, it
// looks in the system's too. The debugged program's environment stays as the user had it.
class SystemTerminfo {
 public:
  SystemTerminfo() {
    if (const char* const given = std::getenv(variable)) original_ = given;
    const auto folders = (original_ ? *original_ + ":" : "") +
                         "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:/usr/lib/terminfo:/usr/local/share/terminfo:";
    setenv(variable, folders.c_str(), 1);
  }
  ~SystemTerminfo() { original_ ? setenv(variable, original_->c_str(), 1) : unsetenv(variable); }
  SystemTerminfo(const SystemTerminfo&) = delete;
  SystemTerminfo& operator=(const SystemTerminfo&) = delete;

 private:
  static constexpr const char* variable = "TERMINFO_DIRS";
  std::optional<std::string> original_;
};

}  // namespace warpsight
