#include "debugger/diagnosis/faults/fault.hpp"

#include <cudadebugger.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/text.hpp"
#include "debugger/dump/dump.hpp"
#include "tests/faults/staged_warp.hpp"

namespace warpsight {
namespace {

using Catch::Matchers::ContainsSubstring;

std::optional<Report> fault_in(const std::string& name, std::shared_ptr<Machine> machine = local_machine(),
                               sass::Disassembler::DiskCache cache = sass::Disassembler::DiskCache::use) {
  sass::Disassembler disassembler(std::move(machine), cache);
  return diagnose_fault(*open_dump(testing::dump(name)), disassembler);
}

TEST_CASE("an overwritten address is recomputed, and related to its parameter", "[faults]") {
  const auto report = *fault_in("wild_read_O");
  CHECK(report.verdict == "block (5,0,0) thread (41,0,0) read 4 bytes of global memory at 0x8023a0004000");
  CHECK(report.instruction == "LDG.E R9, desc[UR4][R8.64]");
  REQUIRE(report.frames.size() == 2);
  CHECK(report.frames[0].function == "gather");
  CHECK(place(report.frames[1]) == "faults.cu:45");
  CHECK(report.evidence.at(0) == "The address is parameter 2 (0x7fe3a0004000) + 4 * 68719476736, 256 GiB past it.");
  CHECK(report.culprit->certainty == Certainty::inferred);
}

TEST_CASE("what can be proven is", "[faults]") {
  for (const auto* const name : {"wild_read_O_whole", "misaligned_O", "shared_overrun_G", "trap_O", "assert_G"}) {
    CAPTURE(name);
    CHECK(fault_in(name)->culprit->certainty == Certainty::proven);
  }
}

TEST_CASE("an assertion's text comes from the cubin", "[faults]") {
  CHECK(fault_in("assert_O")->message == "index != limit");
  CHECK(fault_in("assert_G")->message == "index != limit");
}

TEST_CASE("a breakpoint is no trap, and a hang no fault", "[faults]") {
  CHECK(fault_in("diverge_G")->kind == ReportKind::breakpoint);
  CHECK_FALSE(fault_in("hang_O"));
}

TEST_CASE("an overflowed stack shows its recursion", "[faults]") {
  const auto report = *fault_in("stack_overflow_G");
  CHECK(report.verdict == "block (0,0,0) thread (2,0,0) ran out of stack");
  CHECK_THAT(join(report.evidence, " "), ContainsSubstring("descend is on the stack 7 times"));
}

TEST_CASE("without nvdisasm a report has the place, names no thread and says what is missing", "[faults]") {
  const auto machine = local_machine();
  machine->choose_tool("nvdisasm", "/nonexistent/nvdisasm");
  const auto report = *fault_in("wild_read_O", machine, sass::Disassembler::DiskCache::bypass);
  CHECK(place(report.frames.at(0)) == "faults.cu:39");
  CHECK(report.culprit->block == BlockIndex{5, 0, 0});
  CHECK(report.culprit->threads.empty());
  CHECK_THAT(join(report.missing, " "), ContainsSubstring("nvdisasm"));
  CHECK(fault_in("trap_O", machine, sass::Disassembler::DiskCache::bypass)->kind == ReportKind::trap);
  CHECK(fault_in("diverge_G", machine, sass::Disassembler::DiskCache::bypass)->kind == ReportKind::breakpoint);
}

TEST_CASE("every exception gets an explanation and a next step, with its warp or without", "[faults]") {
  testing::StagedWarp snapshot(testing::loaded(testing::accesses_cubin(90)), "scaled_read");
  sass::Disassembler disassembler(local_machine());
  snapshot.staged_warps[0].pc += 3 * sass::instruction_size;
  constexpr std::uint32_t beyond_the_known = 37;  // CUDA 13.3 has codes up to 36.
  for (std::uint32_t code = 1; code <= beyond_the_known; ++code) {
    for (const auto warp : {std::optional(WarpId{}), std::optional<WarpId>()}) {
      CAPTURE(code, warp.has_value());
      snapshot.staged_faults = {
          {.code = code, .warp = warp, .lanes = snapshot.warps()[0].valid, .pc = snapshot.warps()[0].pc - 16}};
      const auto report = *diagnose_fault(snapshot, disassembler);
      CHECK((report.kind == ReportKind::unknown_exception) == (code == beyond_the_known));
      CHECK_FALSE(report.next_steps.at(0).empty());
      CHECK(report.frames.at(0).function == "scaled_read");
      CHECK(report.culprit->block.has_value() == warp.has_value());
    }
  }
}

}  // namespace
}  // namespace warpsight
