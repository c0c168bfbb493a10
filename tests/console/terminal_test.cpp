// Whole walks through a real terminal.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>

#include "base/text.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/tmux.hpp"

namespace warpsight::testing {
namespace {

std::string ledger_program() { return host_program(project_file("tests/data/console/ledger.cpp")); }

void check_restored(Tmux& terminal) {
  terminal.type_line("echo modes $(stty -a | grep -oE -- '-?\\b(icanon|echo|isig)\\b' | sort).");
  CHECK(contains(terminal.wait_for({"isig."}), "modes echo icanon isig."));
  CHECK(terminal.command({"display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}"}) == "0 1 0\n");
}

TEST_CASE("a walk through a fault dump, with the mouse and a resize", "[console][terminal]") {
  Tmux terminal(80, 24);
  terminal.start_warpsight({dump("wild_read_O")}, {"TERM=xterm-256color"});
  terminal.wait_for({"FAULT", "thread (41,0,0)", "Illegal address", "39!"});
  terminal.press({"?"});
  terminal.wait_for({"previous, next lane"});
  terminal.press({"Escape"});
  const auto screen = terminal.wait_for({"2 SASS"});
  REQUIRE(split_lines(screen)[1].starts_with("─ 1 Source  2 SASS"));
  terminal.type("\x1b[<0;16;2M\x1b[<0;16;2m");
  terminal.wait_for({"! LDG.E R9"});
  terminal.command({"resize-window", "-x", "200", "-y", "50"});
  terminal.wait_for({"! LDG.E R9", "39!", "faulted 1", "gather (inlined)"});
  terminal.press({"q"});
  terminal.wait_for({"ended with 0"});
  check_restored(terminal);
}

TEST_CASE("a walk through a hang dump", "[console][terminal]") {
  Tmux terminal(80, 24);
  terminal.start_warpsight({dump("pipeline_O")});
  terminal.wait_for({"HANG", "block (2,0,0) thread (32,0,0)", "64 threads"});
  terminal.press({"Down", "Enter"});
  terminal.wait_for({"block (2,0,0) thread (96,0,0)"});
  terminal.press({"8", "z"});
  terminal.wait_for({"by block", "suspect 2"});
}

TEST_CASE("a walk through a diverged warp", "[console][terminal]") {
  Tmux terminal(80, 24);
  terminal.start_warpsight({"-ex", "cuda block (0,0,0) thread (0,0,0)", dump("diverge_G")});
  terminal.wait_for({"active 49249249", "90▶"});
  terminal.type_line("wratio");
  terminal.wait_for({"NaN!"});
  terminal.press({"6", "Enter"});
  terminal.wait_for({"thread (5,2,0)"});
  // Taken for single keys, this would quit.
  terminal.command({"set-buffer", "print sizeof(\"q\") + tid\n"});
  terminal.command({"paste-buffer", "-p"});
  terminal.wait_for({"= 23"});
}

TEST_CASE("a walk through a live host program", "[console][terminal]") {
  Tmux terminal(120, 36);
  terminal.start_warpsight({ledger_program(), "ask", "spin"});
  terminal.wait_for({"NOT STARTED", "int main("});
  terminal.type_line("g23");
  terminal.press({"b", "r"});
  terminal.wait_for({"BREAK", "●23▶"});
  terminal.press({"s"});
  terminal.wait_for({"11▶"});
  terminal.press({"c"});
  terminal.wait_for({"RUNNING", "sum 42 ^[[2J\\xff of 4"});
  terminal.press({"0", "Enter"});
  terminal.type_line("Ada");
  terminal.wait_for({"hello Ada"});
  terminal.press({"C-c"});
  terminal.wait_for({"PAUSE", "27▶"});
  terminal.press({"Escape"});
  terminal.wait_for({"q quit"});
  terminal.press({"q"});
  terminal.wait_for({"End the program and quit?"});
  terminal.press({"n", "q", "y"});
  terminal.wait_for({"ended with 0"});
}

TEST_CASE("it draws on every kind of terminal", "[console][terminal]") {
  const auto [term, locale] = GENERATE(Catch::Generators::table<std::string, std::string>(
      {{"linux", "C.UTF-8"}, {"xterm", "C"}, {"screen", "C.UTF-8"}, {"vt100", "C"}, {"never-heard-of", "C.UTF-8"}}));
  CAPTURE(term);
  Tmux terminal(80, 24);
  terminal.start_warpsight({dump("trap_O")}, {"TERM=" + term, "LC_ALL=" + locale});
  const auto screen = terminal.wait_for({"TRAP", "thread (15,0,0)", "19!", "q quit"});
  CHECK(std::ranges::all_of(screen, [](unsigned char byte) { return byte < 0x80; }) == (locale == "C"));
  CHECK(contains(terminal.command({"capture-pane", "-e", "-p"}), "\x1b[3") == (term != "vt100"));
}

TEST_CASE("a description in the system's layout is found", "[console][terminal]") {
  const TemporaryFolder folder;
  write_file_atomically(folder / "source",
                        "plainest|has only a cursor,\n am, cup=\\E[%i%p1%d;%p2%dH, clear=\\E[H\\E[J,\n");
  REQUIRE(run_process({{"tic", "-o", folder / "made", folder / "source"}}).status.success());
  create_directories(folder / "system/p");
  copy_file(folder / (exists(folder / "made/p") ? "made/p/plainest" : "made/70/plainest"),
            folder / "system/p/plainest");
  Tmux terminal(80, 24);
  terminal.start_warpsight({ledger_program()}, {"TERM=plainest", "TERMINFO_DIRS=" + (folder / "system").string()});
  terminal.wait_for({"int main("});
  // An unknown terminal would have been taken for an xterm, with colours.
  CHECK_FALSE(contains(terminal.command({"capture-pane", "-e", "-p"}), "\x1b["));
}

TEST_CASE("NO_COLOR leaves the marks", "[console][terminal]") {
  Tmux terminal(80, 24);
  terminal.start_warpsight({dump("trap_O")}, {"NO_COLOR=1"});
  terminal.wait_for({"TRAP", "19!"});
  const auto screen = terminal.command({"capture-pane", "-e", "-p"});
  CHECK_FALSE(contains(screen, "\x1b[3"));
  CHECK_FALSE(contains(screen, "\x1b[4"));
}

TEST_CASE("the terminal is restored after a signal or a crash", "[console][terminal]") {
  const int signal = GENERATE(SIGTERM, SIGHUP, SIGSEGV, SIGABRT);
  Tmux terminal(80, 24);
  terminal.start_warpsight({ledger_program()}, {"ASAN_OPTIONS=handle_segv=0"});
  terminal.wait_for({"int main("});
  kill(terminal.warpsight_id(), signal);
  terminal.wait_for({"ended with " + std::to_string(128 + signal)});
  check_restored(terminal);
}

TEST_CASE("Ctrl-Z gives the terminal back, and fg takes it again", "[console][terminal]") {
  Tmux terminal(80, 24);
  terminal.start_warpsight({ledger_program()});
  terminal.wait_for({"int main("});
  terminal.press({"C-z"});
  terminal.wait_for({"Stopped"});
  check_restored(terminal);
  terminal.type_line("fg");
  terminal.wait_for({"int main("});
  terminal.press({"r"});
  terminal.wait_for({"EXITED 3"});
}

TEST_CASE("a file that can't be opened is named on the restored terminal", "[console][terminal]") {
  Tmux terminal(120, 24);
  terminal.start_warpsight({dump("truncated")});
  CHECK(contains(terminal.wait_for({"ended with 2"}), "truncated.core"));
  check_restored(terminal);
}

std::string faults_program(Build build) { return cuda_program(project_file("examples/faults.cu"), build); }

TEST_CASE("live: stepping a diverging warp", "[console][terminal][gpu]") {
  REQUIRE_GPU();
  Tmux terminal(200, 50);
  terminal.start_warpsight({"-ex", "break faults.cu:87 block 0 thread 0", faults_program(Build::debug), "diverge"});
  terminal.wait_for({"NOT STARTED"});
  terminal.type_line("rwratio");
  terminal.wait_for({"●", "87▶", "NaN!", "active ffffffff"});
  terminal.type_line("mtile");
  terminal.press({"n"});
  terminal.wait_for({"88▶", "tile: shared", "31*"});
  terminal.press({"4", "Enter"});
  terminal.type_line("abcd1234");
  terminal.wait_for({"R0 abcd1234*"});
}

TEST_CASE("live: a trap is explained and passed", "[console][terminal][gpu]") {
  REQUIRE_GPU();
  Tmux terminal(200, 50);
  terminal.start_warpsight({"-ex", "run", faults_program(Build::optimised), "trap"});
  terminal.wait_for({"TRAP", "thread (15,0,0)", "19!", "! BPT.TRAP", "trapped 1"});
  terminal.press({"c"});
  terminal.wait_for({"EXITED 0", "run: cudaSuccess", "trap was passed over"});
}

TEST_CASE("live: a wild read names its thread", "[console][terminal][gpu]") {
  REQUIRE_GPU();
  Tmux terminal(200, 50);
  terminal.start_warpsight({"-ex", "run", faults_program(Build::optimised), "wild_read"});
  terminal.wait_for({"FAULT", "Illegal address", "thread (41,0,0)", "39!", "$errorpc", "faulted 1"});
}

TEST_CASE("live: Ctrl-C explains a deadlock", "[console][terminal][gpu]") {
  REQUIRE_GPU();
  Tmux terminal(200, 50);
  const std::string program = cuda_program(project_file("examples/pipeline.cu"), Build::optimised);
  terminal.start_warpsight({"-ex", "tbreak pipeline", "-ex", "run", program});
  terminal.wait_for({"BREAK"});
  terminal.press({"c"});
  terminal.wait_for({"RUNNING"});
  terminal.press({"C-c"});
  terminal.wait_for({"HANG", "block (2,0,0) thread (32,0,0)", "suspect 2"});
}

}  // namespace
}  // namespace warpsight::testing
