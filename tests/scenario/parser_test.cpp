#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "base/text.hpp"
#include "debugger/scenario/comparison.hpp"
#include "debugger/scenario/scenario.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::scenario {
namespace {

using Catch::Matchers::ContainsSubstring;

template <class Kind>
Kind parsed(std::string_view text) {
  return std::get<Kind>(parse_expectation(text));
}

std::vector<std::string> step_texts(std::string_view bytes) {
  const auto scenario = parse_scenario(bytes, "a.scenario");
  CHECK(scenario.mistakes.empty());
  std::vector<std::string> texts;
  for (const auto& step : scenario.steps) texts.push_back(std::to_string(step.line) + " " + step.text);
  return texts;
}

bool meets(std::string_view actual, const std::string& comparison) {
  return satisfies(actual, *parsed<ExpectValue>("value x " + comparison).comparison);
}

TEST_CASE("coordinates may be written in any way", "[scenario]") {
  const std::string spelling = GENERATE("block 2 thread 15", "block (2,0,0) thread (15,0,0)", "thread 15\tblock 2",
                                        "block ( 2 , 0 , 0 )  thread( 15,0 )", "in block 2, 0, 0 thread 15");
  const auto stop = parsed<ExpectStop>("stop trap at faults.cu:19 " + spelling);
  CHECK(stop.kind == "trap");
  CHECK(stop.where.place->file == "faults.cu");
  CHECK(stop.where.place->line == 19);
  CHECK(stop.where.block == BlockIndex{2, 0, 0});
  CHECK(stop.where.thread == ThreadIndex{15, 0, 0});
}

TEST_CASE("a place may have spaces in its path", "[scenario]") {
  const std::string spelling = GENERATE("my kernels/a b.cu:7", "\"my kernels/a b.cu:7\"", "\"my kernels/a b.cu\":7");
  const auto stop = parsed<ExpectStop>("stop at " + spelling + " block 1");
  CHECK(stop.where.place->file == "my kernels/a b.cu");
  CHECK(stop.where.place->line == 7);
  CHECK(stop.where.block == BlockIndex{1});
}

TEST_CASE("a value is split at its own comparison", "[scenario]") {
  const auto [text, expression, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"tid==15", "tid", "15"},
      {"p->next->id >= 1 << 4", "p->next->id", "1 << 4"},
      {"static_cast<int>(x) != 2", "static_cast<int>(x)", "2"},
      {"(a == b) == true", "(a == b)", "true"},
      {"in == out", "in", "out"},
      {"x == in in all lanes", "x", "in"},
      {"p == {x = 1, y = 2}", "p", "{x = 1, y = 2}"},
      {"name == \"a == b in all\"", "name", "\"a == b in all\""},
      {"row == <optimized out>", "row", "<optimized out>"},
      {"a == 1 && b == 2", "a == 1 && b == 2", ""},
  }));
  const auto value = parsed<ExpectValue>("value " + text);
  CHECK(value.expression == expression);
  CHECK(value.comparison.value_or(Comparison()).expected == expected);
}

TEST_CASE("values are compared as numbers where they are numbers", "[scenario]") {
  CHECK(meets("15", "== 0xf"));
  CHECK(meets("97 'a'", "== 'a'"));
  CHECK(meets("(@global int *) 0x0", "== 0"));
  CHECK(meets("true", "== 1"));
  CHECK(meets("0.100000001", "== 0.1f"));
  CHECK(meets("-nan(0x7fffff)", "== nan"));
  CHECK(meets("-inf", "< -1e300"));
  CHECK(meets("1.05", "== 1 within 0.1"));
  CHECK(meets("105", "== 100 within 5.1%"));
  CHECK(meets("{x = 1, y = 2}", "== {x=1,y=2}"));
  CHECK(meets("0x4005 \"hi\"", "== \"hi\""));

  CHECK_FALSE(meets("18446744073709551615", "== 18446744073709551614"));
  CHECK_FALSE(meets("16777216", "== 16777217"));
  CHECK_FALSE(meets("-1", "== 1"));
  CHECK_FALSE(meets("1.2", "== 1 within 0.1"));
  CHECK_FALSE(meets("106", "== 100 within 5%"));
  CHECK_FALSE(meets("nan(0x1)", "== 1 within 1e30"));
  CHECK_FALSE(meets("nan(0x1)", "!= nan"));
  CHECK_FALSE(meets("nan(0x1)", "<= 1"));
  CHECK_FALSE(meets("1e+38", "== inf within 10%"));
  CHECK_FALSE(meets("<optimized out>", "!= 3"));
  CHECK_FALSE(meets("{x = 1}", "!= 3"));
}

TEST_CASE("quoted text reads back as it was", "[scenario]") {
  const std::string text("a \"b\" \\n\t\x01\xff caf\xc3\xa9 # \0.", 21);
  CHECK(parsed<ExpectText>("output " + quoted_text(text)).text == text);
  CHECK(parsed<ExpectText>("output \u201cdone\u201d").text == "done");
}

TEST_CASE("a scenario is read as people save it", "[scenario]") {
  const std::vector<std::string> expected{"2 file 'my prog'", "4 run", "5 expect output \"\u00e9 # 1\""};
  CHECK(step_texts("# c\nfile 'my prog'\n\nrun\nexpect output \"\u00e9 # 1\"\n") == expected);
  CHECK(step_texts("\ufeff# c\r\n\tfile 'my prog' \r\n \r\nrun\t# go\r\nexpect output \"\u00e9 # 1\"") == expected);
  CHECK(step_texts("# c\rfile\u00a0'my prog'\r\rrun\rexpect output \"\u00e9 # 1\"\r") == expected);
  std::string utf16 = "\xff\xfe";
  for (const char16_t unit : std::u16string(u"# c\r\nfile 'my prog'\r\n\r\nrun\r\nexpect output \"\u00e9 # 1\"")) {
    utf16 += {static_cast<char>(unit), '\0'};
  }
  CHECK(step_texts(utf16) == expected);
}

TEST_CASE("gdb's own commands, and those that a scenario defines, are no typos", "[scenario]") {
  CHECK(
      step_texts("define twice\n  next\n  next\nend\ntwice\ni r\nx/4x p\np/x tid\ntb main\ninfo cuda warps sm 0\n!true")
          .size() == 8);
}

TEST_CASE("a mistake is found with its line and a suggestion", "[scenario]") {
  const auto [line, message] = GENERATE(table<std::string, std::string>({
      {"contineu", "Did you mean 'continue'?"},
      {"expcet exit 0", "Did you mean 'expect'?"},
      {"Expect exit 0", "Did you mean 'expect'?"},
      {"expect vaule x == 1", "Did you mean 'value'?"},
      {"expect stop trpa", "Did you mean 'trap'?"},
      {"expect stop trap blok 0", "Did you mean 'block'?"},
      {"expect diagnosis illegal_adress", "Did you mean 'illegal_address'?"},
      {"expect threads 3 spining", "Did you mean 'spinning'?"},
      {"expect value x == 1 whithin 2", "Did you mean 'within'?"},
      {"expect value x == 1 in all lnaes", "Did you mean 'lanes'?"},
      {"info cuda wraps", "Did you mean 'warps'?"},
      {"cuda blok 1", "Did you mean 'block'?"},
      {"expect value tid = 15", "write '=='"},
      {"expect stop block (1,2", "takes coordinates"},
      {"expect stop at main", "FILE:LINE"},
      {"expect output done", "in quotes"},
      {"expect output \"done", "closing"},
      {"expect output \"\"", "check nothing"},
      {"expect register X1 == 0", "not a register"},
      {"expect warps active", "how many"},
      {"expect exit 256", "0 to 255"},
      {"timeout soon", "not a duration"},
      {"env NAME", "NAME=VALUE"},
      {"interrupt-after 1s", "No command follows"},
      {"define loop", "no 'end'"},
      {std::string(max_line_length + 1, 'p'), "limit"},
  }));
  const auto scenario = parse_scenario("file a\n\nrun\n" + line + "\n", "a.scenario");
  REQUIRE(scenario.mistakes.size() == 1);
  CHECK(scenario.mistakes[0].line == 4);
  CHECK_THAT(scenario.mistakes[0].message, ContainsSubstring(message));
}

TEST_CASE("a damaged scenario gives steps or mistakes on its own lines", "[scenario]") {
  const auto original = read_file(testing::project_file("examples/tour.scenario"));
  const std::string_view letters = " \t\"'\\(),:=<>#%0x\xff\xc3{";
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): the same cases on every run
  for (int round = 0; round < 200; ++round) {
    auto text = original;
    for (int change = 0; change < 12; ++change)
      text.replace(random() % text.size(), random() % 4, 1, letters[random() % letters.size()]);
    const auto scenario = parse_scenario(text, "a.scenario");
    REQUIRE(scenario.steps.size() + scenario.mistakes.size() > 0);
    for (const auto& mistake : scenario.mistakes) REQUIRE(mistake.line <= std::ssize(split_lines(text)));
  }
}

}  // namespace
}  // namespace warpsight::scenario
