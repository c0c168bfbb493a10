// Reports from what `run` recorded on an H100. The sources are not here, so their lines come from the evidence too.

#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "debugger/dump/dump.hpp"
#include "debugger/evidence/evidence.hpp"
#include "tests/unattended/runs.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

Path recorded(const std::string& name) { return project_file("tests/data/evidence/" + name); }

nlohmann::json report_of(const Path& file) {
  const auto result = run_process({{warpsight_program(), "explain", "--json", file}, {}, "/"});
  INFO(result.errors);
  REQUIRE(result.status.success());
  return nlohmann::json::parse(result.output)["reports"].at(0);
}

}  // namespace

TEST_CASE("a light dump of run's proves what the live process did", "[run][evidence]") {
  const auto report = report_of(recorded("wild_read.core.xz"));
  CHECK(report["culprit"]["certainty"] == "proven");
  CHECK(report["culprit"]["thread"] == nlohmann::json({41, 0, 0}));
  CHECK(report["launch_site"]["host_frames"][0]["line"] == 132);
  CHECK_THAT(report["source_line"].get<std::string>(), ContainsSubstring("return table[row];"));
}

TEST_CASE("a launch that lazy loading holds up is named", "[run][evidence]") {
  const auto report = report_of(recorded("lazy_load.core.xz"));
  CHECK(report["progress"]["state"] == "stalled");
  CHECK(report["causes"][0]["id"] == "launch_cannot_start");
  CHECK_THAT(report["causes"][0]["text"].get<std::string>(), ContainsSubstring("release was launched on stream 2"));
  CHECK_THAT(report["next_steps"].dump(), ContainsSubstring("CUDA_MODULE_LOADING=EAGER"));
}

TEST_CASE("a callback that waits for the GIL is named", "[run][evidence]") {
  const auto report = report_of(recorded("gil_callback.evidence"));
  CHECK(report["summary"] ==
        "Hang: no kernel is running; the main thread waits in cuStreamSynchronize at gil_callback.py:14 and holds the "
        "GIL, which a host callback needs");
  CHECK(report["processes"][0]["gpu"] == "idle");
}

TEST_CASE("a callback that is merely at work is no hang", "[run][evidence]") {
  auto evidence = read_evidence(read_file(recorded("gil_callback.evidence"))).value();
  auto& callback = evidence.processes.at(0).threads.at(1);
  REQUIRE(callback.in_callback);
  callback.waits_for_gil = false;
  callback.activity = Activity::running;
  const TemporaryFolder folder;
  write_file_atomically(folder / "slow.evidence", write_evidence(evidence));
  const auto report = report_of(folder / "slow.evidence");
  CHECK(report["progress"]["state"] == "busy");
  CHECK(report["causes"].empty());
}

TEST_CASE("a dump whose evidence can't be read is explained without it", "[run][evidence]") {
  auto bytes = read_file(PlainDump(recorded("wild_read.core.xz")).path());
  const auto [damage, complaint] =
      GENERATE(std::pair("\"version\":9", "version 9"), std::pair("\"version\"::", "damaged"));
  bytes.replace(bytes.rfind("\"version\":1"), std::string_view(damage).size(), damage);
  const TemporaryFolder folder;
  write_file_atomically(folder / "gpu.core", bytes);
  const auto report = report_of(folder / "gpu.core");
  CHECK(report["culprit"]["certainty"] == "inferred");
  CHECK_THAT(report["missing"].dump(), ContainsSubstring(complaint));
}

TEST_CASE("an evidence file that is cut short is an error", "[run][evidence]") {
  const TemporaryFolder folder;
  write_file_atomically(folder / "0.evidence", read_file(recorded("gil_callback.evidence")).substr(0, 500));
  const auto result = run_warpsight({"explain", folder.path()});
  CHECK(result.status.code == 2);
  CHECK_THAT(result.errors, ContainsSubstring("0.evidence") && ContainsSubstring("cut short"));
}
