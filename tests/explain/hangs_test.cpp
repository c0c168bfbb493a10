// Real hangs on an H100: see tests/data/hangs.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/diagnosis/hangs/details.hpp"
#include "debugger/diagnosis/progress.hpp"
#include "debugger/diagnosis/wording/wording.hpp"
#include "debugger/dump/dump.hpp"
#include "tests/support/fixtures.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight {
namespace {

using Catch::Matchers::ContainsSubstring;

Path hang_dump(const std::string& name) {
  static const Path folder = [] {
    Path unpacked = testing::scratch_folder() / "hangs";
    create_directories(unpacked);
    const auto archive = testing::project_file("tests/data/hangs/dumps.tar.xz");
    REQUIRE(run_process({.arguments = {"tar", "-xJf", archive, "-C", unpacked}}).status.success());
    return unpacked;
  }();
  return folder / (name + ".core");
}

Report report_on(const Path& dump, const DiagnoseOptions& options = {}) {
  sass::Disassembler disassembler(local_machine());
  Sources sources(local_machine(), {});
  sources.add_folder(testing::project_file("tests/data/hangs"));
  return diagnose(*open_dump(dump), disassembler, sources, options);
}

std::vector<WaitGroup> groups_in(const std::string& name) { return report_on(hang_dump(name)).hang.value().groups; }

std::string text_for(const std::string& name) { return render(report_text(report_on(hang_dump(name)), 1000), false); }

// The tag on the outermost line of the stack that has one.
std::string tag_of(const WaitGroup& group) {
  Sources sources(local_machine(), {});
  sources.add_folder(testing::project_file("tests/data/hangs"));
  std::string tag;
  for (const auto& frame : group.frames) {
    const auto line = is_user_code(frame) ? sources.line(frame.file, *frame.line).value_or("") : "";
    if (contains(line, "// @")) tag = line.substr(line.rfind('@'));
  }
  return tag;
}

TEST_CASE("threads are grouped by where they wait, suspects first", "[hangs]") {
  const auto answers = read_file(testing::project_file("tests/data/hangs/answers.txt"));
  int checked = 0;
  for (auto expected : split_lines(answers)) {
    if (expected.starts_with('#')) continue;
    const std::string kernel(take_word(expected));
    for (const auto& name : {kernel + "_G", kernel + "_O"}) {
      if (!exists(hang_dump(name))) continue;
      std::vector<std::string> found;
      for (const auto& group : groups_in(name)) {
        found.push_back(fmt::format("{}{}{}={}", group.suspect ? "*" : "", name_of(group.state), tag_of(group),
                                    group.thread_count));
      }
      CAPTURE(name);
      CHECK(join(found, " ") == expected);
      ++checked;
    }
  }
  CHECK(checked == 52);
}

TEST_CASE("the polled word is related to its parameter", "[hangs]") {
  const std::string build = GENERATE("_G", "_O");
  const std::map<std::string, std::string> relations{
      {"two_dimensions", "parameter 1 + 12"}, {"lock_never_released", "parameter 1"}, {"two_locks", "parameter 1 + 4"},
      {"poll_in_helper", "parameter 1 + 8"},  {"too_many_blocks", "parameter 1"},     {"warp_polls", "parameter 1"}};
  for (const auto& [kernel, relation] : relations) {
    CAPTURE(kernel + build);
    const auto polled = groups_in(kernel + build).at(0).polled;
    // The -G dumps of locks were taken without local memory, where their helpers keep the address.
    if (!polled && build == "_G" && contains(kernel, "lock")) continue;
    REQUIRE(polled);
    CHECK(polled->space == MemorySpace::global);
    CHECK(polled->relation == relation);
    CHECK(!polled->value);
  }
  const auto shared = groups_in("shared_flag" + build).at(0).polled.value();
  CHECK(shared.space == MemorySpace::shared);
  CHECK(shared.address == 0x408);
  CHECK(shared.value == 7U);
  CHECK(groups_in("host_flag" + build).at(0).polled.value().value == 0U);
  CHECK_THAT(text_for("warp_polls" + build), ContainsSubstring("Others poll other addresses"));
}

TEST_CASE("a lock is the word of the loop's CAS, not the shared slot that passes its result on", "[hangs]") {
  const auto polled = groups_in("broadcast_lock_O").at(0).polled.value();
  CHECK(polled.space == MemorySpace::global);
  CHECK(polled.relation == "parameter 1");
}

TEST_CASE("an mbarrier's phase and counts are read", "[hangs]") {
  const std::string build = GENERATE("_G", "_O");
  CAPTURE(build);
  const auto bytes = groups_in("bytes_never_come" + build).at(0).mbarrier.value();
  CHECK(std::tuple(bytes.phase, bytes.expected, bytes.pending, bytes.pending_bytes) == std::tuple(1U, 1U, 0U, 4096));
  const auto count = groups_in("barrier_count" + build).at(0).mbarrier.value();
  CHECK(std::tuple(count.phase, count.expected, count.pending, count.pending_bytes) == std::tuple(0U, 96U, 26U, 0));
  CHECK(!decode_mbarrier(0));
  CHECK(!decode_mbarrier(0x3f8000003f800000));
}

TEST_CASE("a pipeline's roles are told apart, and the one that left is named", "[hangs]") {
  const auto groups = report_on(testing::dump("pipeline_O")).hang.value().groups;
  REQUIRE(groups.size() == 2);
  CHECK(groups[0].suspect);
  CHECK(describe_threads(groups[0].members, groups[0].grid) == "block 2 threads 32-95");
  CHECK(describe_threads(groups[0].exited, groups[0].grid) == "block 2 threads 0-31");
  CHECK(groups[0].mbarrier.value().pending == 32);
  CHECK(!groups[1].suspect);
  CHECK(groups[1].waits_for == std::vector<std::size_t>{0});
  CHECK(groups[1].representative.thread == ThreadIndex{96, 0, 0});
}

TEST_CASE("named barriers have their numbers and counts", "[hangs]") {
  const std::string build = GENERATE("_G", "_O");
  CAPTURE(build);
  const auto text = text_for("named_barriers" + build);
  CHECK_THAT(text, ContainsSubstring("Barrier 1 needs 96 threads, and 64 of block 0 wait there."));
  CHECK_THAT(text, ContainsSubstring("Exited: blocks 0-1 threads 96-127."));
  CHECK_THAT(text, ContainsSubstring("deadlock"));
  const auto from_registers = groups_in("barrier_helper" + build);
  CHECK(from_registers.at(0).barrier == 3U);
  CHECK(from_registers.at(1).barrier == 4U);
  CHECK(from_registers.at(1).barrier_threads == 128U);
}

TEST_CASE("a barrier that may lack its partner is pointed at", "[hangs]") {
  const auto explained = [](const std::string& name) {
    return testing::run_warpsight({"explain", testing::packed_dump(name)}).output;
  };
  CHECK(contains(explained("lone_barrier_O"), "If it is group 2, then its barrier at barriers.cu:48 lacks a partner"));
  CHECK(!contains(explained("hang_O"), "partner"));  // Anyone may write its global word.
}

TEST_CASE("the shape of a launch shows in its hang's report", "[hangs]") {
  CHECK_THAT(text_for("two_dimensions_O"), ContainsSubstring("block (1,2,0) threads (0,5,0)-(15,5,0)"));
  CHECK_THAT(text_for("too_many_blocks_O"), ContainsSubstring("Every SM is taken"));
  CHECK_THAT(text_for("look_back_G"), !ContainsSubstring("Every SM is taken"));
  // The driver records a cooperative launch as one block.
  CHECK_THAT(text_for("grid_sync_O"), ContainsSubstring("grid_sync<<<?,64>>>") && ContainsSubstring("blocks 0-1, 3"));
  CHECK_THAT(text_for("endless_sum_O"), ContainsSubstring("can't tell an endless loop from a long one"));
}

ProgressFinding watch(const std::vector<std::string>& samples) {
  sass::Disassembler disassembler(local_machine());
  ProgressWatch progress;
  for (const auto& name : samples) progress.observe(*open_dump(hang_dump(name)), disassembler);
  return progress.finding();
}

// The numbered dumps are three interrupts of one process, half a second apart.
TEST_CASE("several looks tell a hung kernel from a busy one", "[hangs]") {
  const auto three_of = [](const std::string& name) { return watch({name + "_1", name + "_2", name + "_3"}); };
  for (const auto* const name : {"poll_with_abort_O", "poll_in_helper_G", "block_polls_O"}) {
    CAPTURE(name);
    CHECK(three_of(name).progress == Progress::stalled);
    CHECK(three_of(name).samples == 3);
  }
  CHECK(three_of("endless_sum_O").progress == Progress::busy);
  // Its two warps take turns, and so are nearly always seen in their polling loop.
  CHECK(three_of("many_rounds_O").progress == Progress::busy);
  CHECK(watch({"block_polls_O_1"}).progress == Progress::unknown);

  const auto other_blocks = watch({"block_polls_O_1", "block_polls_O_2", "endless_sum_O_1"});
  CHECK(other_blocks.progress == Progress::advancing);
  CHECK(other_blocks.samples == 2);
  CHECK(report_on(hang_dump("endless_sum_O_1"), {other_blocks}).kind == ReportKind::running);
}

}  // namespace
}  // namespace warpsight
