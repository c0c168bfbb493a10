#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "debugger/json/report_json.hpp"
#include "debugger/unattended/python_stack.hpp"
#include "debugger/unattended/race_reports.hpp"
#include "debugger/unattended/sanitizer_reports.hpp"
#include "debugger/unattended/sanitizer_run.hpp"
#include "tests/support/fixtures.hpp"
#include "ui_tty/views/report_view.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string recorded_xml(const std::string& name) {
  return read_file(project_file("tests/data/sanitizer") / (name + ".xml"));
}

std::vector<Report> reports_from(const std::string& xml) {
  Sources sources(local_machine(), {});
  sources.add_folder(project_file("examples"));
  return sanitizer_reports(parse_sanitizer_xml(xml), read_file(project_file("tests/data/sanitizer/wild_read.log")),
                           sources);
}

std::vector<Report> races_from(const std::string& xml, std::string_view log = {}) {
  Sources sources(local_machine(), {});
  sources.add_folder(project_file("examples"));
  return race_reports(parse_sanitizer_xml(xml), log, sources);
}

}  // namespace

TEST_CASE("compute-sanitizer's records become reports", "[run]") {
  struct Answer {
    std::string name, kind, place;
    std::uint32_t block, thread;
  };
  for (const auto& answer : std::vector<Answer>{{"then_exit", "illegal_address", "stores.cu:9", 2, 19},
                                                {"then_read", "illegal_address", "stores.cu:22", 2, 19},
                                                {"wild_read", "illegal_address", "faults.cu:39", 5, 41},
                                                {"triton_wild", "illegal_address", "triton_wild.py:11", 23, 56},
                                                {"misaligned", "misaligned_address", "faults.cu:50", 1, 9},
                                                {"shared_overrun", "out_of_range", "faults.cu:56", 0, 33},
                                                {"stack_overflow", "stack_overflow", "faults.cu:61", 0, 2},
                                                // Its line for a trap is wrong, so none is given.
                                                {"trap", "trap", "", 0, 15},
                                                {"assert", "assert", "", 3, 77}}) {
    INFO(answer.name);
    const auto reports = reports_from(recorded_xml(answer.name));
    REQUIRE(reports.size() == 1);
    CHECK(name_of(reports[0].kind) == answer.kind);
    CHECK(place(*leading_frame(reports[0].frames)) == answer.place);
    CHECK(reports[0].culprit->threads.at(0).place.block == BlockIndex{answer.block});
    CHECK(reports[0].culprit->threads.at(0).place.thread == ThreadIndex{answer.thread});
  }
}

TEST_CASE("a report from compute-sanitizer claims no more than it was told", "[run]") {
  const auto report = reports_from(recorded_xml("then_exit")).at(0);
  CHECK_THAT(render(report_text(report), false),
             ContainsSubstring("block (2,0,0) thread (19,0,0) wrote 4 bytes of global memory at 0x7f40b3565000") &&
                 ContainsSubstring("9 |   out[slots[i]] = 1;") && ContainsSubstring("stores.cu:36 in main") &&
                 !ContainsSubstring("<<<"));
  const auto json = report_json(report);
  CHECK(json["kernel"] == "then_exit(float*, int const*)");
  CHECK(json["launch"].is_null());
  CHECK(json["culprit"]["threads"][0]["sm"].is_null());
  CHECK_THAT(reports_from(recorded_xml("wild_read")).at(0).evidence.at(0), ContainsSubstring("nearest allocation"));
  CHECK(place(reports_from(recorded_xml("triton_wild")).at(0).launch_site->python_frames.back()) ==
        "triton_wild.py:19");
}

TEST_CASE("threads that fault at one place share a report, the lowest first", "[run]") {
  auto lower = recorded_xml("then_exit");
  lower.replace(lower.find("<x>19</x>"), 9, "<x>7</x>");
  const auto reports = reports_from(recorded_xml("then_exit") + lower);
  REQUIRE(reports.size() == 1);
  REQUIRE(reports[0].culprit->threads.size() == 2);
  CHECK(reports[0].culprit->threads[0].place.thread.x == 7);
}

TEST_CASE("the first byte beyond an allocation is not called one byte after it", "[run]") {
  Sources sources(local_machine(), {});
  const auto reports = sanitizer_reports(parse_sanitizer_xml(recorded_xml("wild_read")),
                                         "=== Access to 0x7fe282004000 is out of bounds\n=== and is 1 bytes after the "
                                         "nearest allocation at 0x7fe282003e00 of size 512 bytes\n",
                                         sources);
  CHECK(reports.at(0).evidence.at(0) ==
        "The address is just past the end of the nearest allocation at 0x7fe282003e00 of size 512 bytes.");
}

TEST_CASE("a race names both threads and both lines, the reader first", "[run]") {
  const auto reports = races_from(recorded_xml("barriers_branch"));
  REQUIRE(reports.size() == 1);
  CHECK_THAT(render(report_text(reports[0]), false),
             ContainsSubstring(
                 "Race: block (0,0,0) thread (63,0,0) read shared memory at 0x400, which thread (0,0,0) wrote") &&
                 ContainsSubstring("37 |   int total =") && ContainsSubstring("33 |       part[tid] +=") &&
                 ContainsSubstring("Put a __syncthreads()"));
  const auto json = report_json(reports[0]);
  CHECK(json["culprit"]["certainty"] == "inferred");
  CHECK(json["rival"]["frames"][0]["line"] == 33);
  CHECK(reports_from(recorded_xml("barriers_race")).empty());

  auto one_line = recorded_xml("barriers_warp_race");
  one_line.replace(one_line.find(">Read<"), 6, ">Write<").replace(one_line.find(">22<"), 4, ">21<");
  CHECK_THAT(races_from(one_line).at(0).next_steps.at(0), ContainsSubstring("only one thread write"));

  const auto in_a_warp = races_from(recorded_xml("barriers_warp_race"),
                                    read_file(project_file("tests/data/sanitizer/barriers_warp_race.log")));
  CHECK_THAT(in_a_warp.at(0).next_steps.at(0), ContainsSubstring("__syncwarp()"));
}

TEST_CASE("Python's main thread is the launcher unless another was at work", "[run]") {
  const auto text_with = [](const std::string& other_thread) {
    Report report;
    add_python_stacks(report, "blocking launches\nThread 0x1 (most recent call first):\n" + other_thread + R"(
Thread 0x2 (most recent call first):
  File "/venv/site-packages/torch/nn/functional.py", line 2567 in embedding
  File "/demo/train.py", line 10 in forward
  File "/venv/site-packages/torch/nn/modules/module.py", line 1790 in _call_impl
  File "/demo/train.py", line 17 in <module>
)");
    return render(report_text(report), false);
  };
  for (const auto* const idle :
       {"  <no Python frame>", R"(  File "/usr/lib/python3.12/threading.py", line 359 in wait)"}) {
    CHECK(
        text_with(idle).ends_with("Launched from Python at\n    train.py:10 in forward  (in embedding)\n    called "
                                  "from train.py:17\n"));
  }
  CHECK_THAT(text_with(R"(  File "/demo/feed.py", line 3 in feed)"),
             ContainsSubstring("had got to") && ContainsSubstring("one of those may have launched it") &&
                 !ContainsSubstring("CUDA_LAUNCH_BLOCKING"));
}

TEST_CASE("the real compute-sanitizer takes our arguments, and an unchecked job never looks clean",
          "[run][sanitizer]") {
  for (const auto* const flag : {"--thorough", "--races"}) {
    const auto result = run_warpsight({"run", flag, "--", "sh", "-c", "echo ran; exit 3"});
    // With no driver it crashes the job as that starts, and exits with 0.
    CHECK(result.status.code == (has_gpu() ? 3 : 125));
    CHECK_THAT(result.output + result.errors, ContainsSubstring(has_gpu() ? "ran" : "before any CUDA call"));
  }
  const auto machine = local_machine();
  machine->choose_tool("compute-sanitizer", "/bin/false");
  const TemporaryFolder folder;
  const SanitizerRun refused(*machine, SanitizerCheck::memory, folder.path());
  Sources sources(machine, {});
  CHECK_THROWS_WITH(refused.findings(machine->run(refused.invocation({"true"})).status, sources),
                    ContainsSubstring("before it started the job"));
}

TEST_CASE("a failed API call is a fault only if a kernel died", "[run]") {
  CHECK(reports_from(recorded_xml("bad_launch")).empty());
  const auto reports = reports_from(recorded_xml("two_processes"));
  REQUIRE(reports.size() == 2);
  CHECK(reports[0].kind == ReportKind::misaligned_address);
  CHECK(!reports[1].culprit);
}

TEST_CASE("XML that is cut short gives its whole records, and other damage an error", "[run]") {
  const auto xml = recorded_xml("then_exit");
  CHECK(parse_sanitizer_xml(xml.substr(0, xml.size() - 200)).size() == 1);
  CHECK_THROWS_WITH(parse_sanitizer_xml("<record><kind></record>"), ContainsSubstring("can't be read"));
  std::string deep = "<record>";
  for (int level = 0; level < 100'000; ++level) deep += "<a>";
  CHECK_THROWS_WITH(parse_sanitizer_xml(deep + "</record>"), ContainsSubstring("nested"));
}
