// delay MILLISECONDS COMMAND...: runs the command behind a link with that round-trip time.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <string>
#include <thread>

using Clock = std::chrono::steady_clock;

// An empty piece is the end.
static void relay(int from, int to, Clock::duration delay) {
  std::deque<std::pair<Clock::time_point, std::string>> on_the_way;
  for (;;) {
    const long wait = on_the_way.empty() ? 1'000'000'000 : (on_the_way.front().first - Clock::now()).count();
    const timespec limit{wait / 1'000'000'000, wait % 1'000'000'000};
    pollfd query{from, POLLIN, 0};
    if (wait <= 0) {
      const auto& piece = on_the_way.front().second;
      if (piece.empty() || write(to, piece.data(), piece.size()) < 0) break;
      on_the_way.pop_front();
    } else if (ppoll(&query, 1, &limit, nullptr) > 0) {
      char buffer[1 << 16];
      const auto count = read(from, buffer, sizeof buffer);
      on_the_way.emplace_back(Clock::now() + delay, std::string(buffer, count > 0 ? count : 0));
      if (count <= 0) from = -1;
    }
  }
  close(to);
}

int main(int count, char** arguments) {
  int up[2];
  int down[2];
  if (count < 3 || pipe2(up, O_CLOEXEC) != 0 || pipe2(down, O_CLOEXEC) != 0) return 2;
  if (fork() == 0) {
    dup2(up[0], 0);
    dup2(down[1], 1);
    execvp(arguments[2], arguments + 2);
    return 127;
  }
  close(up[0]);
  close(down[1]);
  std::signal(SIGPIPE, SIG_IGN);
  const std::chrono::microseconds one_way(std::strtol(arguments[1], nullptr, 10) * 500);
  std::thread(relay, 0, up[1], one_way).detach();
  relay(down[0], 1, one_way);
}
