#include "debugger/dataflow/emulator.hpp"

#include <catch2/catch_test_macros.hpp>

#include "debugger/dataflow/replay.hpp"
#include "tests/dataflow/listed_warp.hpp"

namespace warpsight::dataflow {
namespace {

using testing::ListedWarp;

// Every word of memory holds 7, and R2 and R3 are a pointer. Other registers are unknown.
class Sevens : public Environment {
  std::optional<std::uint32_t> initial_value(Variable variable) override {
    return variable == 2 || variable == 3 ? std::optional(0x100U) : std::nullopt;
  }
  std::optional<std::uint64_t> read(MemoryLocation /*location*/, LoadKind /*kind*/) override { return 7; }
};

std::optional<std::uint64_t> r0_after(const std::vector<std::string_view>& lines) {
  Sevens sevens;
  Emulator emulator(sevens);
  for (const auto line : lines) emulator.step(effect_of(sass::parse_instruction(line)));
  return emulator.value_of(0).bits.exact();
}

TEST_CASE("the emulator keeps to its rules for memory", "[dataflow]") {
  CHECK(r0_after({"LDG.E R0, [R2.64]"}) == 7U);
  CHECK_FALSE(r0_after({"LDG.E.STRONG.GPU R0, [R2.64]"}));
  CHECK(r0_after({"STG.E [R2.64], R2", "LDG.E R0, [R2.64]"}) == 0x100U);
  CHECK(r0_after({"STS [R2], R2", "LDS.U8 R0, [R2+0x1]"}) == 1U);
  CHECK_FALSE(r0_after({"STS [R2], R2", "BAR.SYNC 0x0", "LDS R0, [R2]"}));
  CHECK(r0_after({"STL [R2], R2", "BAR.SYNC 0x0", "STL [R2+0x4], RZ", "LDL R0, [R2]"}) == 0x100U);
  CHECK_FALSE(r0_after({"STL [R2], R2", "STL [R9], RZ", "LDL R0, [R2]"}));
  CHECK_FALSE(r0_after({"STL [R2], R2", "@P0 STL [R2], RZ", "LDL R0, [R2]"}));
  CHECK_FALSE(r0_after({"STL [R2], R2", "STL.U8 [R2+0x1], RZ", "LDL R0, [R2]"}));
  CHECK_FALSE(r0_after({"REDG.E.ADD [R2.64], R2", "LDG.E R0, [R2.64]"}));
}

// The offsets in the second array that lane 0 certainly stored to at line 5, having stopped at the last line.
std::vector<Address> replayed_offsets(const std::vector<std::string_view>& lines) {
  ListedWarp snapshot;
  snapshot.words[{MemorySpace::global, ListedWarp::first_array}] = 42;
  WarpFacts warp(snapshot, snapshot.warps()[0]);
  const auto program = testing::listed_program(lines);
  std::vector<Address> offsets;
  for (const auto& replay :
       replay_lanes({*program, 0x50, 0, {{LaneId{0}, testing::step_of_line(lines.size() - 1)}}}, warp)) {
    for (const auto& access : replay.accesses) offsets.push_back(access.address - ListedWarp::second_array);
  }
  return offsets;
}

TEST_CASE("a replay trusts no input that the kernel may have overwritten, in an address or in a branch", "[dataflow]") {
  const auto with = [](std::string_view use, std::string_view then) {
    return replayed_offsets({"LDC.64 R2, c[0x0][0x210]", "LDC.64 R4, c[0x0][0x218]", "LDG.E R0, [R2.64]",
                             "ISETP.NE.AND P0, PT, R0, 0x2a, PT", use, "STG.E [R4.64], RZ", then, "EXIT"});
  };
  CHECK(with("IMAD.WIDE R4, R0, 0x4, R4", "NOP") == std::vector<Address>{168});
  CHECK(with("IMAD.WIDE R4, R0, 0x4, R4", "STG.E [R2.64], RZ").empty());
  CHECK(with("@P0 BRA 0x60", "NOP") == std::vector<Address>{0});
  CHECK(with("@P0 BRA 0x60", "STG.E [R2.64], RZ").empty());
  // The value that is there now would lead round the store that put it there.
  CHECK(with("@P0 BRA 0x60", "@P0 STG.E [R2.64], RZ").empty());
}

}  // namespace
}  // namespace warpsight::dataflow
