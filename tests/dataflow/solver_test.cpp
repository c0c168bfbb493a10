#include "debugger/dataflow/solver.hpp"

#include <catch2/catch_test_macros.hpp>

#include "tests/dataflow/listed_warp.hpp"

namespace warpsight::dataflow {
namespace {

using testing::ListedWarp;
constexpr Bits nothing_known = Bits::part(0, ~word_bits);

// What R0 held in lane 5 on arriving at `line`, given that the warp has stopped at the last line. Empty if it can't
// have.
std::optional<Bits> earlier_r0(const std::vector<std::string_view>& lines, std::uint32_t line, ListedWarp snapshot) {
  const auto program = testing::listed_program(lines);
  WarpFacts warp(snapshot, snapshot.warps()[0]);
  SymbolicExecution execution(*program);
  execution.follow(find_route(*program, {.until = testing::step_of_line(line)}));
  const auto wanted = execution.value_of(0);
  execution.follow(find_route(*program, {testing::step_of_line(line), testing::step_of_line(lines.size() - 1)}));
  Solver solver(execution, *program, warp, Observed::registers, {wanted});
  auto solution = solver.solve(LaneId{5});
  if (!solution || !solver.split_cases(*solution, wanted)) return std::nullopt;
  solver.reread(*solution, wanted);
  return solver.value(*solution, wanted);
}

ListedWarp with_registers(std::vector<std::uint32_t> general, std::optional<std::uint32_t> predicates = {}) {
  ListedWarp snapshot;
  snapshot.general = std::move(general);
  snapshot.predicates = predicates;
  return snapshot;
}

TEST_CASE("the solver works forwards from the thread's index, and backwards from surviving registers", "[dataflow]") {
  CHECK(earlier_r0({"S2R R0, SR_TID.X", "IMAD R0, R0, 0x7, RZ", "MOV R0, RZ", "EXIT"}, 2, {}) == Bits::exactly(35));
  CHECK(earlier_r0({"NOP", "IMAD R2, R0, 0x7, RZ", "MOV R0, RZ", "EXIT"}, 1, with_registers({0, 0, 700})) ==
        Bits::exactly(100));
  // A shift has lost the upper bits for good.
  CHECK(earlier_r0({"NOP", "IMAD.SHL.U32 R0, R0, 0x10, RZ", "EXIT"}, 1, with_registers({0x120})) ==
        Bits::part(0x12, ~std::uint64_t{0xf0000000}));
  CHECK(earlier_r0({"NOP", "MUFU.SIN R0, R0", "EXIT"}, 1, with_registers({1})) == nothing_known);
}

TEST_CASE("the solver learns which way a lane went, and refuses registers that fit no way", "[dataflow]") {
  const std::vector<std::string_view> lines{"MOV R0, 0x10", "MOV R2, 0x1", "@P0 BRA 0x50", "MOV R0, 0x30",
                                            "MOV R2, 0x2",  "MOV R0, RZ",  "EXIT"};
  CHECK(earlier_r0(lines, 5, with_registers({0, 0, 1})) == Bits::exactly(0x10));
  CHECK(earlier_r0(lines, 5, with_registers({0}, 0)) == Bits::exactly(0x30));
  CHECK(earlier_r0(lines, 5, {}) == Bits::part(0x10, ~std::uint64_t{0x20}));
  CHECK_FALSE(earlier_r0(lines, 5, with_registers({0, 0, 1}, 0)));
}

TEST_CASE("the solver doesn't take a loop's first iteration for its last", "[dataflow]") {
  const std::vector<std::string_view> lines{"MOV R0, RZ", "IADD3 R0, R0, 0x1, RZ", "@P0 BRA 0x10", "MOV R0, RZ",
                                            "EXIT"};
  CHECK(earlier_r0(lines, 3, {}) == nothing_known);
}

TEST_CASE("the solver reads a lost value again only if nothing can have overwritten it", "[dataflow]") {
  ListedWarp snapshot;
  snapshot.words[{MemorySpace::global, ListedWarp::first_array}] = 42;
  const auto after = [&](std::vector<std::string_view> since) {
    since.insert(since.begin(),
                 {"LDC.64 R2, c[0x0][0x210]", "LDC.64 R4, c[0x0][0x218]", "LDG.E R0, [R2.64]", "MOV R0, RZ"});
    since.emplace_back("EXIT");
    return earlier_r0(since, 3, snapshot);
  };
  CHECK(after({}) == Bits::exactly(42));
  CHECK(after({"STG.E [R4.64], RZ"}) == Bits::exactly(42));
  CHECK(after({"STG.E [R2.64], RZ"}) == nothing_known);
  // The lane's neighbour may have been given its element.
  CHECK(after({"IMAD.WIDE R2, R8, 0x4, R2", "STG.E [R2.64], RZ"}) == nothing_known);
  // Another warp may have gone past the barrier, to a store that this one has yet to reach.
  CHECK(after({"BAR.SYNC 0x0"}) == Bits::exactly(42));
  CHECK(after({"BAR.SYNC 0x0", "@P0 BRA 0x80", "STG.E [R2.64], RZ", "EXIT"}) == nothing_known);
}

}  // namespace
}  // namespace warpsight::dataflow
