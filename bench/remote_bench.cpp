// Round trips, counted by doing the same work behind a link with no delay and behind one with 100 ms.

#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "base/text.hpp"
#include "bench/bench.hpp"
#include "debugger/remote/remote_machine.hpp"
#include "tests/support/fixtures.hpp"
#include "ui_tty/console/console.hpp"

namespace warpsight::bench {
namespace {

constexpr int round_trip_ms = 100;

// The seconds that each of several like actions took.
using Timings = std::vector<double>;

void report_round_trips(std::string_view what, double most, const std::function<Timings(Interpreter&)>& work) {
  const auto behind_delay = [&](int milliseconds) {
    const std::string relay = testing::host_program("tests/data/remote/delay.cc", {"-O1", "-pthread"});
    Session session(
        {.machine = remote::connect(remote::route_through("", shell_join({relay, std::to_string(milliseconds)})))});
    Interpreter interpreter(session);
    auto timings = work(interpreter);
    session.close();
    return timings;
  };
  const auto near = behind_delay(0);
  auto added = behind_delay(round_trip_ms);
  std::ranges::transform(added, near, added.begin(), std::minus());
  std::ranges::sort(added);
  const double added_ms = added.at(added.size() / 2) * 1000;
  report_figure(fmt::format("remote: {} (+{:.0f} ms)", what, added_ms), std::round(added_ms / round_trip_ms),
                "round trips", at_most(most));
}

// Draws and fetches as the console does on a terminal large enough for every pane.
class UnseenConsole {
 public:
  UnseenConsole(Interpreter& interpreter, const std::vector<ScriptedCommand>& commands)
      : console_(interpreter, [this] { changed_ = true; }) {
    console_.start({[] { return Outputs{}; }, commands});
    press("");
  }

  // Returns when the screen is complete.
  void press(std::string_view keys) {
    settle();
    for (const char key : keys) {
      console_.on_input({static_cast<console::Key>(key)});
      settle();
    }
  }

 private:
  void settle() {
    do {
      changed_ = false;
      console_.draw(200, 50);
      console_.fetch();
      while (!changed_ && !console_.idle()) sleep_for(std::chrono::milliseconds(1));
    } while (changed_);
  }

  bool changed_ = false;
  console::Console console_;
};

Timings console_steps(Interpreter& interpreter, const Path& program, const std::string& start,
                      std::string_view opening_keys, std::string_view key) {
  interpreter.session().open_program(program);
  UnseenConsole console(interpreter, {{"tbreak " + start}, {"run"}});
  console.press(opening_keys);
  console.press(key);
  Timings timings;
  for (int step = 0; step < 5; ++step) {
    const auto before = interpreter.session().epoch();
    timings.push_back(seconds([&] { console.press(key); }));
    REQUIRE((interpreter.session().stop() != nullptr && interpreter.session().epoch() > before));
  }
  return timings;
}

// `move` makes sure that nothing is known of the warp yet.
Timings lane_prints(Interpreter& interpreter, const std::function<std::string(int)>& move) {
  Timings timings;
  for (int round = 0; round < 3; ++round) {
    interpreter.execute(move(round));
    timings.push_back(seconds(
        [&] { REQUIRE(std::holds_alternative<FoldedValues>(interpreter.execute("print -lanes threadIdx.x").at(0))); }));
  }
  return timings;
}

TEST_CASE("round trips with no GPU", "[remote]") {
  report_round_trips("a host step, every pane open", 3, [](Interpreter& interpreter) {
    return console_steps(interpreter, testing::host_program("tests/data/console/ledger.cpp"), "main",
                         "wsum\rmsquares\r1", "n");
  });
  report_round_trips("print -lanes in a dump", 2, [](Interpreter& interpreter) {
    interpreter.session().open_dump(testing::dump("wild_read_G"));
    return lane_prints(interpreter, [](int round) { return fmt::format("cuda thread {}", 32 * round); });
  });
}

TEST_CASE("round trips on a GPU", "[remote][gpu]") {
  REQUIRE_GPU();
  const auto program = testing::cuda_program("tests/data/console/stencil.cu", testing::Build::debug);
  report_round_trips("a GPU step, every pane open", 3, [&](Interpreter& interpreter) {
    return console_steps(interpreter, program, "stencil.cu:9", "wsum\rmtile\r1", "n");
  });
  report_round_trips("print -lanes after a GPU step", 2, [&](Interpreter& interpreter) {
    interpreter.session().open_program(program);
    interpreter.execute("tbreak stencil.cu:9");
    interpreter.execute("run");
    return lane_prints(interpreter, [](int) { return "next"; });
  });
}

}  // namespace
}  // namespace warpsight::bench
