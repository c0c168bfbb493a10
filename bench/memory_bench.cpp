#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "base/text.hpp"
#include "bench/bench.hpp"
#include "tests/support/debugging.hpp"

using namespace warpsight;
using namespace warpsight::bench;
using namespace warpsight::testing;

namespace {

// warpsight's own peak, in MiB, after those commands.
double peak_after(const std::vector<std::string>& program, const std::string& commands) {
  std::vector<std::string> arguments{warpsight_program()};
  arguments.insert(arguments.end(), program.begin(), program.end());
  std::string tail;
  const Future<> finished;
  const auto process =
      start_process({.arguments = arguments}, {.output = [&](std::string_view bytes) {
                      tail = tail.substr(tail.size() - std::min<std::size_t>(tail.size(), 16)).append(bytes);
                      if (contains(tail, "finished")) finished.set();
                    }});
  process->write(commands + "echo finished\\n\n");
  REQUIRE(finished.wait_for(std::chrono::minutes(10)));
  const auto status = read_file(fmt::format("/proc/{}/status", *process->id()));
  process->close_input();
  process->exited().get();
  return std::stod(status.substr(status.find("VmHWM:") + 6)) / 1024;
}

}  // namespace

TEST_CASE("memory under a flood of output", "[memory]") {
  const auto printing = [](std::string_view size) {
    return peak_after({"head", "-c", std::string(size), "/dev/zero"}, "run\n");
  };
  report_ratio("peak memory after 1 GB of output, against 1 MB", printing("1000000000"), printing("1000000"), "MiB",
               at_most(1.1));
}

TEST_CASE("memory over many stops", "[memory]") {
  const auto stopping = [](int stops) {
    std::string commands = "break usleep\ndisplay $pc\nrun spin\n";
    while (--stops > 0) commands += "continue\n";
    return peak_after({counter_program()}, commands);
  };
  report_ratio("peak memory after 10,000 stops, against 100", stopping(10'000), stopping(100), "MiB", at_most(1.1));
}
