#include "debugger/machine/relay.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.hpp"

namespace warpsight {

void require_program(Machine& machine, const std::string& program) {
  const auto* const test = R"(case $0 in */*) [ -f "$0" ] && [ -x "$0" ];; *) command -v -- "$0";; esac)";
  if (!machine.run({{"sh", "-c", test, program}}).status.success()) {
    fail("Can't start {}: there is no such program, or it isn't executable.", program);
  }
}

void relay_until_exit(Process& process) {
  const SignalWatch signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2},
                            [&](int number) { process.signal(number); });
  std::optional<ReadWatch> input;
  const auto end_input = [&] {
    process.close_input();
    input.reset();
  };
  // Reading a terminal from the background would stop us.
  if (fcntl(STDIN_FILENO, F_GETFD) < 0 || (isatty(STDIN_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) != getpgrp())) {
    end_input();
  } else {
    input.emplace(STDIN_FILENO, [&] {
      std::array<char, 1 << 16> buffer;
      const auto count = read(STDIN_FILENO, buffer.data(), buffer.size());
      if (count > 0) {
        process.write({buffer.data(), static_cast<std::size_t>(count)});
      } else if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
        end_input();
      }
    });
  }
  process.exited().get();
}

}  // namespace warpsight
