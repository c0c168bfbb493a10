#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "base/text.hpp"
#include "tests/support/console_driver.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::console {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::ConsoleDriver;

// With runs of blanks as one, so that a check says what stands in a row and not where.
std::string squeezed(std::string text) {
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }), text.end());
  return text;
}

#define CHECK_SHOWS(driver, wanted) CHECK_THAT(squeezed((driver).text()), ContainsSubstring(wanted))

Path ledger() { return testing::host_program(testing::project_file("tests/data/console/ledger.cpp")); }

TEST_CASE("a fault dump opens on its diagnosis, its line and its instruction", "[console]") {
  ConsoleDriver console(200, 50);
  console.open(testing::dump("wild_read_O"));
  CHECK_SHOWS(console, "FAULT kernel 0 block (5,0,0) thread (41,0,0) device 0 sm");
  CHECK_SHOWS(console, "lane 9 active ffffffff");
  CHECK_SHOWS(console, "Illegal address: block (5,0,0) thread (41,0,0)");
  CHECK_SHOWS(console, "39! return table[row];");
  CHECK_THAT(console.row_with("$errorpc"), ContainsSubstring("! LDG.E R9"));
  CHECK_SHOWS(console, "gather (inlined)");
  CHECK_SHOWS(console, "X faulted 1");
  const auto fault = console.find("39!");
  CHECK(console.screen().at(fault.x, fault.y).style.background == Background::fault);

  console.type("X");
  CHECK_THAT(console.row_with("$errorpc"), ContainsSubstring("ld.global"));
  console.type("..");
  CHECK_SHOWS(console, "thread (43,0,0)");
  console.type("!n");
  CHECK_SHOWS(console, "A dump can't run.");
  CHECK_THAT(console.screen().row(0), ContainsSubstring("thread (41,0,0)"));
}

TEST_CASE("lanes that jumped over a trap are not counted at it", "[console]") {
  ConsoleDriver console(130, 40);
  console.open(testing::dump("trap_O"));
  CHECK_SHOWS(console, " 1 19! __trap();");
  CHECK_SHOWS(console, "T trapped 1");
}

TEST_CASE("SASS takes the place of a source that there isn't", "[console]") {
  ConsoleDriver console(80, 24);
  console.open(testing::dump("wild_read_R"));
  CHECK_SHOWS(console, "! LDG.E");
  console.type("1");
  CHECK_SHOWS(console, "no line information");
}

TEST_CASE("choosing a group of a hang, or a cell of the map, moves the focus", "[console]") {
  ConsoleDriver console(200, 50);
  console.open(testing::dump("hang_O"));
  CHECK_SHOWS(console, "HANG kernel 0 block (7,0,0) thread (64,0,0)");
  CHECK_SHOWS(console, "32 73▶ while (flag[0] == 0)");
  CHECK_SHOWS(console, "96 75 __syncthreads();");
  CHECK_SHOWS(console, "S suspect 1 b barrier 3");
  console.type("j\n");
  CHECK_SHOWS(console, "block (7,0,0) thread (0,0,0) device");
  CHECK_SHOWS(console, "96 75▶ __syncthreads();");

  console.type("8");
  CHECK_SHOWS(console, "block 7▶b b S b");
  console.type("N\n");
  CHECK_SHOWS(console, "block (7,0,0) thread (64,0,0) device");
  console.click_on("b▶S b");
  CHECK_SHOWS(console, "block (7,0,0) thread (32,0,0) device");
}

TEST_CASE("the stack has the inlined calls of optimised code", "[console]") {
  ConsoleDriver console(130, 40);
  console.open(testing::dump("pipeline_O"));
  CHECK_SHOWS(console, "▶0 wait (inlined) pipeline.cu:1");
  console.type("5j\n");
  CHECK_SHOWS(console, "64 38 wait(&filled");
}

TEST_CASE("the panes show a diverged warp", "[console]") {
  ConsoleDriver console(200, 50);
  console.open(testing::dump("diverge_G"), {"cuda block (0,0,0) thread (0,0,0)"});
  CHECK_SHOWS(console, "active 49249249 ■··■··■·");

  console.type("wratio\nwtid\nwblockDim.x\nwnonsense\n");
  CHECK_THAT(squeezed(console.row_with("NaN!")), ContainsSubstring("ratio 1 1· 1· 1 1· 1·"));
  CHECK_SHOWS(console, "tid 0 1· 2· 3 4·");
  CHECK_SHOWS(console, "blockDim.x 8 in every lane");
  CHECK_SHOWS(console, "nonsense No symbol");
  console.type("6kkk\n");
  CHECK_SHOWS(console, "thread (5,2,0)");
  console.type("wtid = 3\n");
  CHECK_SHOWS(console, "must not assign");
  console.press(keys::escape);

  console.type("3");
  console.click_on("▸ p ");
  CHECK_SHOWS(console, "▸ position {x=21, y=2, z=3}");
  CHECK_SHOWS(console, "h 10.5");

  console.type("1mtile\nW8\n");
  CHECK_SHOWS(console, "tile: shared");
  CHECK_SHOWS(console, "[8] 8 9 10 11 12 13 14 15");
  console.type("xhex\n");
  CHECK_SHOWS(console, "[0] 00000000 3f800000 40000000");

  console.type("4vz");
  CHECK_SHOWS(console, "by lane, hex");
  CHECK_SHOWS(console, "R1 00fffc48 00fffc48");
  console.type("z]");
  CHECK_SHOWS(console, "block (0,0,0) thread (5,6,0)");
  console.type("{");
  CHECK_SHOWS(console, "block (1,1,0) thread (5,6,0)");
  console.type("T1 2,3\n");
  CHECK_SHOWS(console, "block (1,0,0) thread (2,3,0)");

  // Any key at any size leaves the status line standing.
  const std::u32string pool = std::u32string(U"0123456789BXzvxjkhlNG()+-\t\r") + keys::page_down + keys::home;
  std::mt19937 random(11);
  for (int round = 0; round < 250; ++round) {
    if (round % 5 == 0) console.resize(20 + static_cast<int>(random() % 190), 5 + static_cast<int>(random() % 50));
    console.press(pool[random() % pool.size()]);
    REQUIRE_THAT(console.screen().row(0), ContainsSubstring("BREAK"));
    if (console.screen().caret.x >= 0) console.press(keys::escape);
  }
}

TEST_CASE("a host program is stepped, looked into and changed", "[console]") {
  ConsoleDriver console(130, 40);
  console.open(ledger());
  CHECK_SHOWS(console, "NOT STARTED");
  CHECK_SHOWS(console, "18 int main(");
  console.type("/sum +=\nb");
  CHECK_SHOWS(console, "●13 sum += entry->amount;");
  console.type("rwsum\nn");
  CHECK_SHOWS(console, "12▶ for (");
  CHECK_THAT(squeezed(console.row_with("10*")), ContainsSubstring("sum 10*"));

  console.type("3\n");
  CHECK_SHOWS(console, "amount 10");
  console.type("jjj\n");
  CHECK_SHOWS(console, "note \"rent, due");
  console.type("G=100\nB ");
  CHECK_SHOWS(console, "○ 1 ledger.cpp:13");
  console.type("f");
  CHECK_SHOWS(console, "= 132");

  console.type("3");
  console.click_on("▸ squares");
  console.type("z");
  console.press(keys::end);
  console.click_on("▸ [200..]");
  console.press(keys::end);
  CHECK_SHOWS(console, "[299] 89401");

  console.type("z:info sour\t");
  CHECK_SHOWS(console, "info sources");
  console.press(keys::control('u'));
  console.type("define twice\nprint $arg0 * 2\nend\ntwice 21\n");
  CHECK_SHOWS(console, "= 42");
  console.press(keys::escape);
  console.type("c");
  CHECK_SHOWS(console, "EXITED 3");
  CHECK_SHOWS(console, "sum 132 ^[[2J\\xff of 4");
}

TEST_CASE("breakpoints, watches and the layout are remembered for each program", "[console]") {
  {
    ConsoleDriver console(80, 24);
    console.open(ledger(), {"break total if entry != 0", "break 23", "disable 2"});
    console.type("w/x sum\nB");
  }
  ConsoleDriver console(80, 24);
  console.open(ledger(), {}, true);
  REQUIRE(console.session.breakpoints().size() == 2);
  CHECK(console.session.breakpoints()[0].request.condition == "entry != 0");
  CHECK_SHOWS(console, "○ 2 ledger.cpp:23");
  CHECK_SHOWS(console, "/x sum");
}

TEST_CASE("two consoles on one program keep each other's breakpoints", "[console]") {
  {
    ConsoleDriver first(80, 24);
    first.open(ledger(), {"break 11", "break 14"});
    ConsoleDriver second(80, 24);
    second.open(ledger(), {}, true);
    first.type(":break 23\ndelete 2\n");
    second.type(":break 24\n");
  }
  std::vector<std::string> commands;
  for (const auto& saved : load_preferences(weakly_canonical(ledger())).breakpoints) commands.push_back(saved.command);
  CHECK(join(commands, ", ") == "break ledger.cpp:11, break ledger.cpp:23, break ledger.cpp:24");
}

TEST_CASE("remembered breakpoints leave a script its numbers, and still stop its run", "[console]") {
  ConsoleDriver(80, 24).open(ledger(), {"break 11"});
  ConsoleDriver console(80, 24);
  console.open(ledger(), {"break 24", "condition 1 sum == 42", "run"}, true);
  REQUIRE(console.session.breakpoints().size() == 2);
  CHECK(console.session.breakpoints()[0].request.location == "ledger.cpp:24");
  CHECK(console.session.breakpoints()[0].request.condition == "sum == 42");
  CHECK_SHOWS(console, "11▶ int sum = 0;");
}

TEST_CASE("Locals has the Output pane's room until the program prints, and notices spare the key bar", "[console]") {
  ConsoleDriver console(130, 40);
  console.open(ledger(), {"break 24", "run"});
  const int before = console.find("5 Stack").y;
  console.type("n");
  CHECK_SHOWS(console, "sum 42");
  CHECK(console.find("5 Stack").y < before - 5);

  console.session.tell({.text = "warning: raw words", .warning = true, .from_gdb = true});
  console.session.tell({.text = "A trap was passed."});
  console.settle();
  CHECK_THAT(console.text(), !ContainsSubstring("raw words") && ContainsSubstring("Commands*"));
  CHECK_THAT(console.screen().row(38), ContainsSubstring("A trap was passed."));
  CHECK_THAT(console.screen().row(39), ContainsSubstring("n next"));
}

TEST_CASE("a watched array takes one row until it is opened", "[console]") {
  ConsoleDriver console(100, 30);
  console.open(testing::dump("diverge_G"), {"cuda block 0 thread 5,2"});
  console.type("wtid\nwp\n");
  CHECK_THAT(squeezed(console.row_with("in lane 21")), ContainsSubstring("p {position = {x = 21"));
  CHECK_SHOWS(console, "tid 0 ");
  console.type("6 ");
  CHECK_SHOWS(console, "{position = {x = 1,");
}

TEST_CASE("a watch keeps its caller's value after a step into a call", "[console]") {
  ConsoleDriver console(100, 30);
  console.open(ledger(), {"break 23", "run"});
  console.type("wnonesuch\nwfirst.amount\ns");
  CHECK_SHOWS(console, "↑first.amount 10");
  CHECK_SHOWS(console, "↑ in main");
  CHECK_THAT(console.row_with("nonesuch"), ContainsSubstring("No symbol"));
  console.type("f");
  CHECK_THAT(squeezed(console.row_with("first.amount")), ContainsSubstring(" first.amount 10"));
}

TEST_CASE("a file from a later version is left alone", "[console]") {
  const auto file = preferences_file(weakly_canonical(ledger()));
  write_file_atomically(file, R"({"version": 2})");
  {
    ConsoleDriver console(130, 40);
    console.open(ledger(), {}, true);
    CHECK_SHOWS(console, "version 2");
    console.type("wsum\n");
  }
  CHECK(read_file(file) == R"({"version": 2})");
}

TEST_CASE("odd source files display sensibly", "[console]") {
  const TemporaryFolder folder;
  write_file_atomically(folder / "odd.cu", "\xef\xbb\xbfint a;\r\n\tint b;  // 中文\r\n// caf\xe9 \x1b]0;title\a\r\n");
  ConsoleDriver console(80, 24);
  console.open(ledger());
  console.type("o" + (folder / "odd.cu").string() + "\n");
  CHECK_THAT(console.row_with("int a;"), ContainsSubstring("1  int a;   "));
  CHECK_THAT(console.row_with("int b;"), ContainsSubstring("2      int b;  // 中文   "));
  CHECK_SHOWS(console, "// caf\\xe9 ^[]0;title^G ");
}

}  // namespace
}  // namespace warpsight::console
