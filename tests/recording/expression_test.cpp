#include "debugger/recording/expression.hpp"

#include <catch2/catch_test_macros.hpp>

#include "debugger/session/values.hpp"
#include "tests/support/debugging.hpp"

namespace warpsight::recording {
namespace {

TEST_CASE("a replay's arithmetic is gdb's, or is refused", "[recording]") {
  testing::Debugging live(testing::host_program("tests/data/programs/values.cpp", {"-g", "-O0", "-std=c++17"}));
  live.run("break 24");
  live.run("run");
  const auto variables = locals(live.session, live.session.context());
  const FindValue find = [&](const std::string& name) -> std::optional<TypedValue> {
    const auto found = std::ranges::find(variables, name, &Local::name);
    return found != variables.end() ? std::optional(TypedValue{found->value, found->type}) : std::nullopt;
  };

  std::vector<std::string> expressions{"sums[0]",
                                       "sums[9]",
                                       "sums[1] * 2",
                                       "-sums[5]",
                                       "tile[1]",
                                       "tile[1][lane - 11] / 4",
                                       "shape.rows + 1",
                                       "shape.inherited",
                                       "shape.sizes[2] << 1",
                                       "shape.scale * 4",
                                       "inside ? count : 0",
                                       "(float)count / 2",
                                       "(unsigned long) count",
                                       "(int)(wide * 10)",
                                       "~lane",
                                       "!count || 1e-3 > ratio",
                                       "1 + 2 * 3 - 4 - 010",
                                       "0xffffffff + 1",
                                       "ratio+1.5f",
                                       "lane & 4 == 4"};
  for (const std::string left : {"count", "lane", "offset", "ratio", "wide", "letter", "3"}) {
    for (const std::string right : {"count", "lane", "offset", "ratio", "wide", "2"}) {
      for (const std::string operation : {"+", "-", "*", "/", "<", ">="})
        expressions.push_back(left + operation + right);
    }
  }
  for (const std::string left : {"count", "lane", "offset"}) {
    for (const std::string operation : {"%", "&", "|", "^", ">>"}) expressions.push_back(left + operation + "lane");
  }
  for (const auto& expression : expressions) {
    INFO(expression);
    const auto replayed = evaluate_recorded(expression, find);
    REQUIRE(replayed);
    CHECK(replayed->text == evaluate(live.session, live.session.context(), expression));
  }

  // The first three depend on a member's type, which gdb's text doesn't give.
  for (const std::string expression : {"shape.rows / 2", "shape.mask + 1", "shape.rows - 78", "sums[16]", "sums[-1]",
                                       "count / 0", "count << 40", "missing + 1", "shape.missing", "count = 1",
                                       "count++", "main()", "&count", "(count", "count +", "", "tile + 1"}) {
    INFO(expression);
    CHECK_FALSE(evaluate_recorded(expression, find));
  }
  CHECK_FALSE(evaluate_recorded(std::string(100000, '(') + "1" + std::string(100000, ')'), find));
}

}  // namespace
}  // namespace warpsight::recording
