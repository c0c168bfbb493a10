#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "debugger/unattended/sanitizer_reports.hpp"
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
    CHECK(reports[0].kind == answer.kind);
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

TEST_CASE("a failed API call is a fault only if a kernel died", "[run]") {
  CHECK(reports_from(recorded_xml("bad_launch")).empty());
  const auto reports = reports_from(recorded_xml("two_processes"));
  REQUIRE(reports.size() == 2);
  CHECK(reports[0].kind == "misaligned_address");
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
