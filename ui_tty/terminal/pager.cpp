#include "ui_tty/terminal/pager.hpp"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "ui_tty/terminal/output.hpp"

namespace warpsight {

void print_paged(const StyledText& text) {
  const char* const chosen = std::getenv("PAGER");
  const char* const pager = chosen != nullptr ? chosen : "command -v less >/dev/null || exit 127; exec less";
  winsize size{};
  const bool overflows = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && text.size() >= size.ws_row;
  if (overflows && *pager != '\0' && is_capable_terminal(STDOUT_FILENO)) {
    setenv("LESS", "FRX", 0);
    // NOLINTNEXTLINE(bugprone-command-processor): PAGER is a shell command, by convention.
    if (std::FILE* const input = popen(pager, "w")) {
      // Ctrl-C is the pager's, and it may quit before it has read everything.
      const auto before = std::signal(SIGINT, SIG_IGN);
      const auto bytes = render(text, uses_color(STDOUT_FILENO));
      std::fwrite(bytes.data(), 1, bytes.size(), input);
      const int status = pclose(input);
      std::signal(SIGINT, before);
      if (!WIFEXITED(status) || WEXITSTATUS(status) != 127) return;
    }
  }
  print(text);
}

}  // namespace warpsight
