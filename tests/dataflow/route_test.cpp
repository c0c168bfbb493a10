#include "debugger/dataflow/route.hpp"

#include <catch2/catch_test_macros.hpp>
#include <set>
#include <string>

#include "tests/dataflow/listed_warp.hpp"

namespace warpsight::dataflow {
namespace {

using testing::listed_program;
using testing::step_of_line;
using Paths = std::set<std::string>;

// Each path as the lines that it runs, with a * where it skips a loop's earlier iterations.
Paths paths_of(const Route& route, StepId from = 0, std::string so_far = {}) {
  if (route.empty()) return {};
  const auto& node = route[from];
  if (!node.loop.empty()) so_far += '*';
  if (node.step) so_far += std::to_string(*node.step - Program::entry);
  if (node.edges.empty()) return {so_far};
  Paths paths;
  for (const auto& edge : node.edges) {
    REQUIRE(edge.to > from);
    paths.merge(paths_of(route, edge.to, so_far));
  }
  return paths;
}

TEST_CASE("a route has every path between two places, and no other", "[dataflow]") {
  const auto program = listed_program({"@P0 BRA 0x30", "NOP", "BRA 0x50", "@P1 EXIT", "NOP", "NOP", "EXIT"});
  CHECK(paths_of(find_route(*program, {.until = step_of_line(5)})) == Paths{"012", "034"});
  CHECK(paths_of(find_route(*program, {.until = Program::exit})) == Paths{"01256", "03", "03456"});
  CHECK(paths_of(find_route(*program, {step_of_line(3), step_of_line(6)})) == Paths{"345"});
  CHECK(paths_of(find_route(*program, {std::nullopt, step_of_line(5), {step_of_line(1)}})) == Paths{"034"});
  CHECK(find_route(*program, {step_of_line(1), step_of_line(4)}).empty());
}

TEST_CASE("a route keeps a loop's last iteration, and forgets only what the loop writes", "[dataflow]") {
  const auto program = listed_program({"MOV R0, RZ", "IADD3 R2, R2, 0x1, RZ", "@P0 BRA 0x10", "MOV R4, RZ", "EXIT"});
  const auto route = find_route(*program, {.until = step_of_line(4)});
  CHECK(paths_of(route) == Paths{"0*123"});
  for (const auto& node : route)
    CHECK(node.forgotten == (node.loop.empty() ? std::vector<Variable>() : std::vector<Variable>{2}));
  // A place within the loop can be arrived at in any iteration, and from itself.
  CHECK(paths_of(find_route(*program, {.until = step_of_line(2)})) == Paths{"0*1"});
  CHECK(paths_of(find_route(*program, {step_of_line(1), step_of_line(1), {step_of_line(1)}})) == Paths{"12"});
}

TEST_CASE("nested loops, and loops with two ways in, are covered", "[dataflow]") {
  const auto nested = listed_program({"NOP", "NOP", "@P0 BRA 0x10", "@P1 BRA 0x0", "EXIT"});
  CHECK(paths_of(find_route(*nested, {.until = step_of_line(4)})) == Paths{"*0*123"});
  const auto two_ways = listed_program({"@P0 BRA 0x20", "NOP", "NOP", "@P1 BRA 0x10", "EXIT"});
  CHECK(paths_of(find_route(*two_ways, {.until = step_of_line(4)})) == Paths{"0*23"});
}

}  // namespace
}  // namespace warpsight::dataflow
