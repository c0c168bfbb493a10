#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>

#include "base/text.hpp"
#include "tests/support/cuda_gdb_release.hpp"
#include "tests/support/debugging.hpp"
#include "tests/support/ssh_server.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("gdb's habits work on a host program", "[session]") {
  Debugging host(counter_program());
  CHECK_THAT(host.refusal("n"), ContainsSubstring("not being run"));
  CHECK_THAT(host.run("b twice"), ContainsSubstring("counter.cpp:9"));
  host.run("cond 1 value == 2");
  host.run("disp value");
  CHECK_THAT(host.run("r ten"),
             ContainsSubstring("Breakpoint 1, twice at counter.cpp:9") && ContainsSubstring("1: value = 2"));
  host.run("set var value = 20");
  CHECK(host.run("n") == "10\t  return doubled;\n1: value = 20\n");
  CHECK(host.interpreter.repetition() == "n");
  CHECK(host.run("i lo") == "doubled = 40\n");
  CHECK(host.run("p/x doubled") == "$1 = 0x28\n");
  CHECK_THAT(host.run("x/1dw &doubled"), ContainsSubstring("\t40"));
  CHECK_THAT(host.run("up"), ContainsSubstring("main at counter.cpp:23"));
  CHECK(host.run("p step") == "$2 = 2\n");
  host.run("down");
  CHECK_THAT(host.run("fin"), ContainsSubstring("= 40"));
  CHECK_THAT(host.run("until 24"), ContainsSubstring("24\t"));
  CHECK_THAT(host.run("si"), ContainsSubstring("=> 0x"));
  CHECK(host.run("c") == "The program exited with code 10.\n");
  CHECK(host.output == "[ten]\ntotal 42\n");
}

TEST_CASE("a byte order mark alone is an empty command", "[session]") {
  CHECK(Debugging(counter_program()).run("\xef\xbb\xbf\n").empty());
}

TEST_CASE("our state follows commands that go through to cuda-gdb", "[session]") {
  Debugging host(counter_program());
  host.run("tbreak 22");
  host.run("run");
  CHECK(host.session.breakpoints().empty());
  host.run("next");
  host.run("watch total");
  CHECK_THAT(host.run("info b"), ContainsSubstring("watchpoint total"));
  CHECK_THAT(host.run("c"), ContainsSubstring("New value = 2"));
  host.run("d");
  host.run("break twice");
  host.run("commands\nprintf \"saw %d\\n\", value\ncontinue\nend");
  CHECK_THAT(host.run("continue"), ContainsSubstring("saw 2") && ContainsSubstring("exited normally"));
  host.run("disable");
  host.run("start");
  CHECK_THAT(host.run("signal SIGABRT"), ContainsSubstring("ended by SIGABRT"));
  CHECK_THAT(host.run("run crash"), ContainsSubstring("SIGABRT"));
  host.run("kill");
  CHECK(!host.session.has_process());
  CHECK_THAT(host.refusal("contineu"), ContainsSubstring("Did you mean 'continue'"));
}

TEST_CASE("odd paths and arguments arrive intact, and never as a command", "[session]") {
  const TemporaryFolder folder;
  const auto program = folder / "a \"b\" 'ç' \\ 中";
  copy_file(counter_program(), program);
  Debugging host(program);
  const auto marker = (folder / "marker").string();
  host.session.set_arguments(shell_join({"two words", "\"$HOME\";", "é\n-gdb-exit\nshell touch " + marker}));
  host.run("run");
  CHECK(host.output == "[two words]\n[\"$HOME\";]\n[é\n-gdb-exit\nshell touch " + marker + "]\ntotal 6\n");
  CHECK_THAT(host.refusal("print 1\nshell touch " + marker), ContainsSubstring("one line"));
  host.refusal("break x\\\" \\n-gdb-exit");
  CHECK(host.run("print 1") == "$1 = 1\n");
  CHECK(!std::filesystem::exists(marker));

  // These releases abort if they open a dump while a breakpoint is pending.
  if (cuda_gdb_is_before({12, 9})) host.run("delete");
  const auto core = folder / "a \"dump\" é.core";
  copy_file(dump("trap_O"), core);
  host.session.open(core);
  CHECK(host.session.gpu_focus().thread.x == 15);
}

TEST_CASE("a program's output never passes for MI", "[session]") {
  Debugging host(counter_program());
  host.run("break twice");
  host.run("run mi");
  CHECK_THAT(host.output, ContainsSubstring("*stopped"));
  CHECK(host.session.stop()->kind == StopKind::breakpoint);
  CHECK(host.run("shell printf unfinished; cat") == "unfinished\n");
}

TEST_CASE("an interrupt stops the program, however it was resumed", "[session]") {
  Debugging host(counter_program());
  host.interrupt_after("spinning");
  CHECK_THAT(host.run("run spin"), ContainsSubstring("Interrupted"));
  host.output.clear();
  host.interrupt_after("spinning");
  host.run("define again\nrun\nend");
  CHECK_THAT(host.run("again"), ContainsSubstring("Interrupted"));
}

TEST_CASE("when cuda-gdb dies, the user is told how and keeps the breakpoints", "[session]") {
  Debugging host(counter_program());
  host.run("break main");
  host.run("break twice if value == 1");
  host.run("delete 1");
  host.run("run kept");
  const int program = std::stoi(host.run("info inferiors").substr(host.run("info inferiors").find("process ") + 8));
  CHECK_THAT(host.refusal("shell kill -KILL $PPID"), ContainsSubstring("cuda-gdb was killed by SIGKILL"));
  CHECK(eventually([&] { return !is_alive(program); }));
  host.output.clear();
  CHECK_THAT(host.run("run"), ContainsSubstring("Breakpoint 2, twice"));
  CHECK(host.run("print value") == "$1 = 1\n");
  CHECK(host.output == "[kept]\n");
}

TEST_CASE("a kernel's breakpoint is pending, not on its host stub", "[session]") {
  Debugging host(faults_program(Build::debug));
  CHECK(host.run("break faults.cu:10") == "Breakpoint 1: faults.cu:10, pending until its code is loaded\n");
  CHECK_THAT(host.run("break faults.cu:114 if threadIdx.x == 7"), ContainsSubstring("Breakpoint 2"));
  CHECK_THAT(host.run("info breakpoints"), !ContainsSubstring(":12") && ContainsSubstring("if threadIdx.x == 7"));
  CHECK_THAT(host.run("list hello"), ContainsSubstring("__global__ void hello"));
  CHECK_THAT(host.run("run none"), ContainsSubstring("Breakpoint 1 was never placed"));
  if (!has_gpu()) CHECK_THAT(host.notices, ContainsSubstring("no NVIDIA GPU"));
}

TEST_CASE("a Python stack is read without debug information", "[session]") {
  const TemporaryFolder folder;
  write_file_atomically(folder / "señal中.py", "import os\ndef inner():\n    x = 1\n" + std::string(100, '\n') +
                                                   "    os.abort()\nsorted([1], key=lambda _: inner())\n");
  const auto python = run_process({.arguments = {"python3", "-c", "import sys; print(sys.executable, end='')"}}).output;
  Debugging host(python);
  host.run("run " + shell_quote((folder / "señal中.py").string()));
  CHECK(
      host.run("py-bt") ==
      "host thread 1:\n#0  inner at señal中.py:104\n#1  <lambda> at señal中.py:105\n#2  <module> at señal中.py:105\n");
}
