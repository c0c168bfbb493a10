#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/scenario/scenario_folder.hpp"

namespace warpsight::recording {

TEST_CASE("a recording's escape sequences never reach the terminal", "[recording]") {
  using Catch::Matchers::ContainsSubstring;
  const testing::ScenarioFolder folder;
  const auto ledger = testing::host_program("tests/data/console/ledger.cpp");
  folder.run(testing::batch({"--record", "a.rec", ledger}, {"break 25", "run"}));
  const auto shown = folder.run_bare(testing::batch({"replay", "a.rec"}, {"program-output"})).output;
  CHECK_THAT(shown, ContainsSubstring("sum 42 ^[[2J\\xff") && !ContainsSubstring("\x1b"));
}

}  // namespace warpsight::recording
