// The built program on a pseudo-terminal, timed by the bytes that it sends.

#include <fmt/format.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <numeric>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "bench/bench.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::bench {
namespace {

using namespace std::chrono_literals;

struct Response {
  std::string bytes;
  double milliseconds = 0;  // To the last of them.
};

class OnTerminal {
 public:
  explicit OnTerminal(std::vector<std::string> arguments) : since_(Clock::now()) {
    arguments.insert(arguments.begin(), testing::warpsight_program());
    std::vector<char*> words(arguments.size() + 1);
    std::ranges::transform(arguments, words.begin(), [](std::string& word) { return word.data(); });
    const winsize size{.ws_row = 50, .ws_col = 200};
    int terminal = -1;
    child_ = forkpty(&terminal, nullptr, nullptr, &size);
    if (child_ < 0) fail_with_errno("forkpty");
    if (child_ == 0) {
      setenv("TERM", "xterm-256color", 1);
      setenv("LC_ALL", "C.UTF-8", 1);
      setenv("XDG_STATE_HOME", state_.path().c_str(), 1);
      unsetenv("NO_COLOR");
      execv(words[0], words.data());
      _exit(127);
    }
    terminal_ = Descriptor(terminal);
  }
  ~OnTerminal() {
    kill(child_, SIGTERM);
    read_until("", 500ms);
    waitpid(child_, nullptr, 0);
  }
  OnTerminal(const OnTerminal&) = delete;
  OnTerminal& operator=(const OnTerminal&) = delete;

  OnTerminal& send(std::string_view keys) {
    since_ = Clock::now();
    write_all(terminal_.get(), keys, "to the terminal");
    return *this;
  }

  // Until `text` has come, and then nothing more for `quiet`.
  Response read_until(std::string_view text, std::chrono::milliseconds quiet = 0ms) {
    Response response;
    for (;;) {
      pollfd query{.fd = terminal_.get(), .events = POLLIN};
      const bool found = contains(response.bytes, text);
      std::array<char, 1 << 16> buffer{};
      const auto count =
          poll(&query, 1, found ? quiet.count() : 30'000) > 0 ? read(query.fd, &buffer, buffer.size()) : 0;
      if (count <= 0 && found) return response;
      if (count <= 0) fail("The console never sent '{}': {}", text, printable(response.bytes));
      response.bytes.append(buffer.data(), count);
      response.milliseconds = std::chrono::duration<double, std::milli>(Clock::now() - since_).count();
    }
  }

  double cpu_milliseconds() const {
    clockid_t clock{};
    timespec used{};
    if (clock_getcpuclockid(child_, &clock) != 0 || clock_gettime(clock, &used) != 0) fail("No CPU clock.");
    return static_cast<double>(used.tv_sec) * 1e3 + static_cast<double>(used.tv_nsec) / 1e6;
  }

 private:
  TemporaryFolder state_;
  Clock::time_point since_;
  Descriptor terminal_;
  pid_t child_ = 0;
};

double median_of(std::vector<double> figures) {
  std::ranges::sort(figures);
  return figures.at(figures.size() / 2);
}

// The full-GPU dump is too large to keep with the project.
Path hang_dump() {
  const char* const folder = std::getenv("WARPSIGHT_BENCH_DUMPS");
  for (const auto* name : {"full_hang_O.core", "full_hang_O.core.xz"}) {
    if (folder != nullptr && exists(Path(folder) / name)) return Path(folder) / name;
  }
  return testing::dump("hang_O");
}

TEST_CASE("the console answers at once, and rests when idle", "[console]") {
  const auto dump = hang_dump();
  const auto name = dump.filename().string();
  OnTerminal console({dump});
  report_figure("console: first paint, " + name, console.read_until("quit").milliseconds, "ms", at_most(100));

  // Each key lights another pane's title. What is timed is the paint that follows the key, not those of answers.
  double slowest = 0;
  std::string seen;
  for (int press = 0; !contains(seen, "suspect") || press < 100; ++press) {
    REQUIRE(press < 5000);
    const auto response = console.send(press % 2 == 0 ? "6" : "1").read_until("\x1b");
    slowest = std::max(slowest, response.milliseconds);
    seen += response.bytes + console.read_until("", 20ms).bytes;
  }
  report_figure("console: slowest key while it loads", slowest, "ms", at_most(16));
  console.read_until("", 3000ms);

  std::vector<double> delays;
  for (const char key : std::string_view("8zljljljljhkhkhkhkz2jjjjkkkk?j?9z")) {
    delays.push_back(console.send({&key, 1}).read_until("", 40ms).milliseconds);
  }
  report_figure("console: key to paint, median", median_of(delays), "ms", at_most(16));
  report_figure("console: key to paint, slowest", std::ranges::max(delays), "ms", at_most(16));

  console.read_until("", 2000ms);
  const double before = console.cpu_milliseconds();
  REQUIRE(console.read_until("", 2000ms).bytes.empty());
  report_figure("console: CPU in 2 s of idling", console.cpu_milliseconds() - before, "ms", at_most(0));
}

// The first steps start nvdisasm and fill the panes, so they aren't counted.
constexpr int warming_steps = 2;
constexpr int counted_steps = 6;

std::vector<Response> steps_of(OnTerminal& program, std::string_view key, std::string_view end) {
  std::vector<Response> steps;
  for (int step = -warming_steps; step < counted_steps; ++step) {
    auto response = program.send(key).read_until(end, 600ms);
    if (step >= 0) steps.push_back(std::move(response));
  }
  return steps;
}

void report_bytes(std::string_view what, const std::vector<Response>& steps) {
  std::vector<double> sizes(steps.size());
  std::ranges::transform(steps, sizes.begin(), [](auto& step) { return static_cast<double>(step.bytes.size()); });
  REQUIRE(std::ranges::min(sizes) > 0);
  report_figure(fmt::format("console: sent for a {} step at 200x50, median", what), median_of(sizes), "bytes",
                at_most(4000));
}

TEST_CASE("a host step sends little", "[console]") {
  const std::string program = testing::host_program("tests/data/console/ledger.cpp");
  OnTerminal console({"-ex", "tbreak main", "-ex", "run", program});
  console.read_until("squares", 500ms);
  console.send("wsum\rmsquares\r1").read_until("", 500ms);
  report_bytes("host", steps_of(console, "s", "\x1b"));
}

TEST_CASE("a GPU step with every pane open", "[console][gpu]") {
  REQUIRE_GPU();
  const std::string program = testing::cuda_program("tests/data/console/stencil.cu", testing::Build::debug);
  const std::vector<std::string> start{"-ex", "tbreak stencil.cu:9", "-ex", "run", program};
  const auto mean = [](const std::vector<Response>& steps) {
    return std::accumulate(steps.begin(), steps.end(), 0.0,
                           [](double sum, auto& step) { return sum + step.milliseconds; }) /
           counted_steps;
  };
  double bare = 0;
  {
    auto arguments = start;
    arguments.insert(arguments.begin(), "--plain");
    OnTerminal prompt(arguments);
    prompt.read_until("(warpsight", 200ms);
    bare = mean(steps_of(prompt, "next\r", "(warpsight"));
  }
  OnTerminal console(start);
  console.read_until("BREAK", 300ms);
  console.send("wsum\rmtile\r1").read_until("shared", 300ms);
  const auto steps = steps_of(console, "n", "\x1b");
  report_ratio("console: a GPU step with every pane open", mean(steps), bare, "ms", at_most(1.5));
  report_bytes("GPU", steps);
}

}  // namespace
}  // namespace warpsight::bench
