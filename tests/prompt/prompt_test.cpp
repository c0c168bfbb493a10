#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>

#include "base/text.hpp"
#include "tests/support/debugging.hpp"
#include "tests/support/ssh_server.hpp"
#include "tests/support/tmux.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a batch runs over a dump", "[prompt]") {
  const auto result =
      run_warpsight({"--batch", "-ex", "cuda block (0,0,0) thread (5,2,0)", "-ex", "print tid", dump("diverge_G")});
  CHECK(result.status.success());
  CHECK(result.output.ends_with("$1 = 21\n"));
  CHECK(result.errors.empty());
}

TEST_CASE("-ex and -x run in the order given, and a failure names its line and ends its file", "[prompt]") {
  const TemporaryFolder folder;
  write_file_atomically(folder / "script",
                        "\xef\xbb\xbf# note\r\nif 1\r\n  print 2\r\nend\r\nprint nothing\r\nprint 3");
  const auto result =
      run_warpsight({"-batch", "-ex", "p 1", "-x", folder / "script", "-ex=p -4", "--args", counter_program(), "-ex"});
  CHECK(result.output == "$1 = 1\n$2 = 2\n$3 = -4\n");
  CHECK(result.errors.starts_with((folder / "script").string() + ":5: "));
  CHECK(result.status.code == 1);
}

TEST_CASE("input reaches the program in a batch, and commands come from a pipe otherwise", "[prompt]") {
  CHECK_THAT(run_warpsight({"--batch", "-ex", "run", counter_program(), "echo"}, "banana").output,
             ContainsSubstring("bAnAnA"));
  const auto piped = run_warpsight({counter_program()}, "break twice\nrun\nprint value\nquit 3\nprint 99\n");
  CHECK(piped.output.ends_with("$1 = 0\n"));
  CHECK(piped.status.code == 3);
}

TEST_CASE("what is missing is named, with exit code 2", "[prompt]") {
  const auto refusal = [](std::vector<std::string> arguments) {
    const auto result = run_warpsight(std::move(arguments));
    CHECK(result.status.code == 2);
    return result.errors;
  };
  CHECK_THAT(refusal({"--batch", "/no/such/program"}), ContainsSubstring("No such file"));
  CHECK_THAT(refusal({"--batch", project_file("examples/torch_index.py")}), ContainsSubstring("warpsight python"));
  CHECK_THAT(refusal({"--cuda-gdb", "/no/cuda-gdb", counter_program()}), ContainsSubstring("/no/cuda-gdb"));
  CHECK_THAT(refusal({"--cuda-gdb", "false", counter_program()}), ContainsSubstring("cuda-gdb exited with status 1"));
  CHECK_THAT(refusal({"--bacth"}), ContainsSubstring("Did you mean --batch"));
  CHECK_THAT(refusal({"--batch", packed_dump("truncated")}), ContainsSubstring("skip_constbank_memory"));
}

TEST_CASE("being killed leaves neither cuda-gdb nor the program", "[prompt]") {
  const int signal = GENERATE(SIGKILL, SIGTERM, SIGHUP);
  std::string output;
  const auto debugger = start_process(
      {.arguments = {warpsight_program(), "-ex", "shell echo gdb $PPID", "-ex", "run", counter_program(), "spin"}},
      {.output = [&](std::string_view bytes) { output += bytes; }});
  REQUIRE(eventually([&] { return contains(output, "spinning") && output.ends_with('\n'); }));
  const int gdb = std::stoi(output.substr(output.find("gdb ") + 4));
  const int program = std::stoi(output.substr(output.find("spinning ") + 9));
  debugger->signal(signal);
  CHECK(debugger->exited().get().shell_code() == 128 + signal);
  CHECK(eventually([&] { return !is_alive(gdb) && !is_alive(program); }));
}

TEST_CASE("the prompt edits, completes, repeats, remembers and interrupts", "[prompt]") {
  Tmux tmux(120, 60);
  const auto keys_show = [&](std::vector<std::string> keys, const std::string& text) {
    tmux.press(std::move(keys));
    tmux.wait_for({text});
  };
  tmux.start_warpsight({"--plain", counter_program()});
  tmux.wait_for({"(warpsight)"});
  keys_show({"tbrea\ttwic\t"}, "tbreak twice(int)");
  keys_show({"Enter", "run echo", "Enter"}, "[echo]");
  keys_show({"papaya", "Enter", "C-d"}, "pApAyA");
  tmux.wait_for({"(warpsight host 1)"});
  keys_show({"next", "Enter"}, "return doubled");
  keys_show({"Enter"}, "\n11");
  keys_show({"garbage"}, "garbage");
  keys_show({"C-c"}, "garbage^C");
  keys_show({"Up", "Up", "C-w", "spin", "Enter"}, "spinning");
  keys_show({"C-c"}, "Interrupted in");
}
