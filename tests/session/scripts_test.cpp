// What the differential test can't compare with gdb: warpsight's own commands in scripts, and its command line.

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>

#include "base/text.hpp"
#include "debugger/commands/command_queue.hpp"
#include "debugger/session/device_source.hpp"
#include "debugger/session/values.hpp"
#include "tests/support/debugging.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

Path script_subject() { return host_program("tests/data/programs/subject.cpp"); }

}  // namespace

TEST_CASE("a script's lines may end in any way, and be continued", "[scripts]") {
  const auto commands =
      split_script("\xef\xbb\xbf# note\rprint \\\r\n 1\rif 1\r\n\tpython\nif x:\nend\nend\n\nwhile 1");
  REQUIRE(commands.size() == 3);
  CHECK(commands[0].text == "print  1");
  CHECK(commands[1].text == "if 1\n\tpython\nif x:\nend\nend");
  CHECK(commands[1].number == 4);
  CHECK(!commands[1].unfinished);
  CHECK(commands[2].unfinished);
}

TEST_CASE("warpsight's own commands work in blocks, whatever gdb's settings", "[scripts]") {
  Debugging gpu(dump("diverge_G"));
  gpu.run("cuda block 0 thread 0");
  gpu.run("define lanes\nif $argc == 1\nprint -lanes $arg0\nend\nend");
  const auto lanes = gpu.run("print -lanes tid");
  CHECK(gpu.run("lanes tid") == lanes);
  for (const auto* const setting : {"set output-radix 16", "set radix 16", "set print address off"}) {
    gpu.run(setting);
    gpu.run("cuda block 0 thread 0");
    CHECK_THAT(gpu.run("find-thread ratio != ratio"), ContainsSubstring("thread (5,2,0)"));
  }
  gpu.run("define endless\nendless\nend");
  CHECK_THAT(gpu.refusal("endless"), ContainsSubstring("nested at most"));
}

TEST_CASE("Ctrl-C ends a loop, and the queue drops what waits", "[scripts]") {
  Debugging host(script_subject());
  CommandQueue queue(host.interpreter);
  const auto loop = queue.add("while 1\nprint 1\nend", [&](const Output&) { queue.interrupt(); });
  const auto dropped = queue.add("print 2", [](const Output&) {});
  CHECK_THROWS_WITH(loop.get(), "Interrupted.");
  CHECK_THROWS_WITH(dropped.get(), "Interrupted.");
  CHECK(host.run("print 3") == "$2 = 3\n");
}

TEST_CASE("two sessions in one process share nothing", "[scripts]") {
  Debugging first(script_subject());
  Debugging second(script_subject());
  first.run("break add if b == 1");
  second.run("break add if b == 4");
  Tasks tasks;
  const auto other = tasks.spawn([&] { return first.run("run"); });
  second.run("run");
  other.get();
  CHECK(evaluate(first.session, first.session.context(), "b") == "1");
  CHECK(evaluate(second.session, second.session.context(), "b") == "4");
}

TEST_CASE("breakpoints outlive a run that fails after cuda-gdb has died", "[scripts]") {
  const TemporaryFolder folder;
  copy_file(script_subject(), folder / "subject");
  Debugging host(folder / "subject");
  host.run("break add");
  host.run("commands\nprint b + 7\nend");
  host.run("ignore 1 2");
  host.refusal("shell kill -KILL $PPID");
  rename(folder / "subject", folder / "away");
  CHECK(!host.refusal("run").empty());
  rename(folder / "away", folder / "subject");
  CHECK_THAT(host.run("run"), ContainsSubstring("Breakpoint 1, add") && ContainsSubstring("$1 = 9"));
}

TEST_CASE("a scenario sees what a breakpoint's commands print, and is saved with them", "[scripts]") {
  const TemporaryFolder folder;
  const std::string commands = "commands\nsilent\nprintf \"a=%d\\n\", a\ncontinue\nend";
  const auto path = (folder / "saved.scenario").string();
  run_warpsight({"--plain", script_subject()},
                fmt::format("break add\n{}\ndefine twice\nprint 1\nprint 2\nend\ntwice\nrun\nsave-scenario {}\n",
                            commands, path));
  CHECK_THAT(read_file(path), ContainsSubstring(commands));
  CHECK(run_warpsight({"test", path}).status.code == 0);

  const auto status_with = [&](std::string_view expectation) {
    write_file_atomically(
        path, fmt::format("file {}\nbreak add\n{}\nrun\n{}\n", script_subject().string(), commands, expectation));
    return run_warpsight({"test", path}).status.code;
  };
  CHECK(status_with("expect printed \"a=6\"") == 0);
  CHECK(status_with("expect no printed \"a=6\"") == 1);
}

TEST_CASE("piped input reaches the program as it was sent", "[scripts]") {
  std::string input(9000, 'x');
  for (int byte = 0; byte < 1024; ++byte) input += static_cast<char>(byte);
  const auto alone = run_process({.arguments = {script_subject(), "input"}}, input).output;
  REQUIRE(alone.starts_with("10024 bytes"));
  CHECK(run_warpsight({"--batch", "-ex", "run input", script_subject()}, input).output.starts_with(alone));
}

TEST_CASE("the init file is read unless -nx says otherwise", "[scripts]") {
  const TemporaryFolder home;
  write_file_atomically(home / ".cuda-gdbinit", "define hex\nprint/x $arg0\nend\nnosuch\nset radix 16\n");
  const auto run = [&](const std::string& flag) {
    return run_process({.arguments = {warpsight_program(), flag, "--batch", "-ex", "hex 17", "-ex", "print 17"},
                        .environment = {{"HOME", home.path()}}});
  };
  CHECK_THAT(run("-q").output,
             ContainsSubstring(".cuda-gdbinit:4: Undefined") && ContainsSubstring("$1 = 0x11\n$2 = 17\n"));
  CHECK(run("-nx").output == "$1 = 17\n");
}

TEST_CASE("what gdb would take for a dump, a process or an option gets a hint", "[scripts]") {
  const auto hint_for = [](const std::string& word) {
    return run_warpsight({"--batch", script_subject(), word}).output;
  };
  CHECK_THAT(hint_for(dump("diverge_G")), ContainsSubstring("To open the dump"));
  CHECK_THAT(hint_for(std::to_string(getpid())), ContainsSubstring("warpsight attach"));
  CHECK_THAT(hint_for("-ex"), ContainsSubstring("options go before"));
  CHECK(hint_for("plain").empty());
}

TEST_CASE("a source line is known to be the host's or the GPU's", "[scripts]") {
  const std::vector<std::string> source{"namespace n { __device__ int count;",
                                        "template <class T> __global__",
                                        "void kernel(T t) { // }",
                                        "  auto f = [&] { printf(\"}\", '}'); };",
                                        "  /* } */ f();",
                                        "}",
                                        "__host__ __device__ int twice(int a) {",
                                        "  return 2 * a; }",
                                        "int main() {",
                                        "  launch([] __device__ (int i) {",
                                        "    count = i; });",
                                        "  return 0; } }"};
  std::string sides;
  for (int line = 2; line <= std::ssize(source); ++line) sides += "hdb"[static_cast<int>(side_of_line(source, line))];
  CHECK(sides == "dddddbbhbdh");
  CHECK(side_of_line({"CUTLASS_DEVICE", "void f() {", "g();"}, 3) == CodeSide::device);
  CHECK(side_of_line({"void f() {", "if (kind == TO_DEVICE && n) {", "g();"}, 3) == CodeSide::host);

  const TemporaryFolder folder;
  write_file_atomically(folder / "k.cu", join(source, "\n"));
  Sources sources(local_machine(), {});
  const Frame in_main{"main", folder / "k.cu", 9, 0x8b60};
  const Frame on_gpu{"kernel", folder / "k.cu", 5, 0x7ffddb7af500};
  std::vector places{in_main, on_gpu};
  CHECK(!remove_host_stand_ins(sources, "k.cu:9", places));
  CHECK(remove_host_stand_ins(sources, "k.cu:5", places));
  CHECK(places == std::vector{on_gpu});
}
