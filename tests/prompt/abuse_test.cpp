#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>

#include "base/text.hpp"
#include "tests/support/debugging.hpp"
#include "tests/support/ssh_server.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

// warpsight with its commands on a pipe, and both of its outputs in one text.
class PipedPrompt {
 public:
  PipedPrompt() { type("shell echo gdb $PPID.", "."); }
  PipedPrompt(const PipedPrompt&) = delete;
  PipedPrompt& operator=(const PipedPrompt&) = delete;

  void type(std::string_view command, std::string_view awaited) {
    const auto start = output.size();
    process->write(fmt::format("{}\n", command));
    const bool arrived = eventually([&] { return contains(std::string_view(output).substr(start), awaited); });
    INFO(output);
    REQUIRE(arrived);
  }

  int number_after(std::string_view label) const {
    return std::stoi(output.substr(output.rfind(label) + label.size()));
  }

  std::string output;
  std::function<void(std::string_view)> keep = [this](std::string_view bytes) { output += bytes; };
  std::unique_ptr<Process> process =
      start_process({.arguments = {warpsight_program(), counter_program()}}, {keep, keep});
};

}  // namespace

TEST_CASE("killing cuda-gdb or the program at any stage is reported, and the session goes on", "[abuse]") {
  const std::string stage = GENERATE("loaded", "stopped", "running");
  const bool kills_gdb = GENERATE(true, false);
  if (stage == "loaded" && !kills_gdb) return;
  CAPTURE(stage, kills_gdb);
  PipedPrompt prompt;
  int program = 0;
  if (stage == "running") {
    prompt.type("run spin", "spinning");
    program = prompt.number_after("spinning ");
  } else if (stage == "stopped") {
    prompt.type("start\ninfo inferiors", "process ");
    program = prompt.number_after("process ");
  }
  kill(kills_gdb ? prompt.number_after("gdb ") : program, SIGKILL);
  // gdb notices the death of a stopped program only when it next resumes it.
  if (stage == "stopped" && !kills_gdb) prompt.process->write("continue\n");
  const auto* told = kills_gdb ? "cuda-gdb was killed by SIGKILL" : "ended by SIGKILL";
  const bool was_told = eventually([&] { return contains(prompt.output, told) && !is_alive(program); });
  INFO(prompt.output);
  CHECK(was_told);
  prompt.type("run again", "exited normally");
  CHECK(!is_alive(program));
  prompt.process->close_input();
  CHECK(prompt.process->exited().get().success());
}

TEST_CASE("a closed or full output ends the session with a message, and leaves nothing", "[abuse]") {
  const TemporaryFolder folder;
  const auto [ending, cause] = GENERATE(
      table<std::string, std::string>({{"| head -c 1 >/dev/null", "Broken pipe"}, {">/dev/full", "No space left"}}));
  const auto script = fmt::format("{} --batch -ex run sh -c 'echo $$ >pid; exec yes' {}",
                                  shell_quote(warpsight_program().string()), ending);
  const auto result =
      run_process({.arguments = {"sh", "-c", script}, .folder = folder.path()}, {}, std::chrono::minutes(1));
  CHECK_THAT(result.errors, ContainsSubstring("Can't write to standard output: " + cause));
  CHECK(eventually([&] { return !is_alive(std::stoi(read_file(folder / "pid"))); }));
}
