#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "debugger/diagnosis/clusters.hpp"
#include "debugger/json/report_json.hpp"
#include "debugger/machine/machine.hpp"
#include "tests/dump/dump_parts.hpp"
#include "ui_tty/terminal/progress_bar.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using nlohmann::json;
using testing::run_warpsight;

bool has_place(const json& frames, std::string_view wanted) {
  return std::ranges::any_of(frames, [&](const json& frame) {
    return !frame["line"].is_null() &&
           fmt::format("{}:{}", base_name(frame["file"].get<std::string>()), frame["line"].get<int>()) == wanted;
  });
}

std::string triple_text(const json& triple) {
  return triple.is_null() ? "-" : triple.dump().substr(1, triple.dump().size() - 2);
}

TEST_CASE("explain gives the known answer for each sample dump", "[explain]") {
  const auto folder = testing::project_file("tests/data/dumps");
  const auto result = run_warpsight({"explain", "--json", folder});
  CHECK(result.status.code == 2);
  const auto document = json::parse(result.output);
  CHECK(document["schema"] == 1);
  REQUIRE(document["errors"].size() == 1);
  CHECK(document["errors"][0]["source"] == testing::packed_dump("truncated").string());

  std::map<std::string, json> reports;
  for (const auto& report : document["reports"]) reports[report["source"]] = report;
  const auto answers = read_file(folder / "answers.tsv");
  std::size_t checked = 0;
  for (const auto line : split_lines(answers)) {
    const auto fields = split(line, '\t');
    const auto found = reports.find(testing::packed_dump(std::string(fields[0])));
    if (found == reports.end()) continue;
    CAPTURE(fields[0]);
    const auto& report = found->second;
    ++checked;
    CHECK(report["kind"] == fields[1]);
    if (fields[2] != "-") CHECK(has_place(report["frames"], fields[2]));
    if (fields[3] != "-") CHECK(triple_text(report["culprit"].at("block")) == fields[3]);
    if (fields[4] != "-") CHECK(triple_text(report["culprit"].at("thread")) == fields[4]);
    if (fields[5] != "-") CHECK(report["culprit"].at("address") == fields[5]);
    CHECK(report["groups"].is_null() == (fields[6] == "-"));
    if (fields[6] == "-") continue;
    const auto groups = split(fields[6], ' ');
    REQUIRE(report["groups"].size() == groups.size());
    for (std::size_t at = 0; at < groups.size(); ++at) {
      const auto parts = split(groups[at], '=');
      CHECK(has_place(report["groups"][at]["frames"], parts[0]));
      CHECK(report["groups"][at]["threads"].dump() == parts[1]);
    }
  }
  CHECK(checked >= 19);
}

TEST_CASE("a count of guilty threads says when it leaves warps out", "[explain]") {
  const auto dump = testing::packed_dump("matmul_O");
  CHECK_THAT(run_warpsight({"explain", dump}).output, ContainsSubstring("(and at least 172 others)"));
  const auto culprit = json::parse(run_warpsight({"explain", "--json", dump}).output)["reports"][0]["culprit"];
  CHECK(culprit["threads"].size() == 4 * 32);
  CHECK(culprit["further_warps"] == 49 - 4);
}

TEST_CASE("explain says where the block's other warps are, as a session does", "[explain]") {
  CHECK_THAT(run_warpsight({"explain", testing::packed_dump("early_trap_O")}).output,
             ContainsSubstring("The block's other warp 1"));
}

TEST_CASE("a hang reads as verdict, place, evidence, next step", "[explain]") {
  const auto result = run_warpsight({"explain", testing::dump("hang_O")});
  CHECK(result.status.success());
  CHECK(result.errors.empty());
  CHECK_THAT(
      result.output,
      StartsWith("Hang: block 7 threads 64-95 spin in a polling loop (faults.cu:73), and 96 more wait for them\n"));
  std::size_t at = 0;
  for (const auto* const part : {"faults.cu:73 in hang<<<16,128>>>", "73 |     while (flag[0] == 0)",
                                 "LDG.E.STRONG.SYS", "(parameter 1 `flag`)", "block 7 threads 0-63, 96-127",
                                 "75 |   __syncthreads();", "They wait for group 1.", "Look around: warpsight "}) {
    CAPTURE(part);
    at = result.output.find(part, at);
    REQUIRE(at != std::string::npos);
  }
}

TEST_CASE("a folder of ranks is explained cause by cause", "[explain]") {
  const auto add = [](const std::string& file, const std::string& dump) {
    return testing::scratch_file("job/" + file, read_file(testing::packed_dump(dump))).string();
  };
  const auto hung = add("node0/rank1", "hang_O");
  const std::vector faulted{add("node0/rank2.core", "wild_read_O"), add("node0/rank10.core.xz", "wild_read_O_bare"),
                            add("node1/rank 11", "wild_read_O")};
  const auto folder = testing::scratch_file("job/train.log", "loss 0.3\n").parent_path();
  create_directory_symlink(folder, folder / "loop");

  auto result = run_warpsight({"explain", folder});
  CHECK(result.status.success());
  CHECK_THAT(result.output, StartsWith("4 dumps, 2 causes\n"));
  CHECK(result.output.find("Illegal address") == result.output.rfind("Illegal address"));
  CHECK(result.output.find("Illegal address") < result.output.find("Hang:"));

  const auto empty = testing::scratch_file("job/rank3.core", "");
  result = run_warpsight({"explain", "--json", folder, "absent.core"});
  CHECK(result.status.code == 2);
  const auto document = json::parse(result.output);
  CHECK(document["clusters"] ==
        json::array({{{"signature", "illegal_address wild_read faults.cu:39"}, {"sources", faulted}},
                     {{"signature", "hang hang faults.cu:73"}, {"sources", {hung}}}}));
  REQUIRE(document["errors"].size() == 2);
  CHECK_THAT(result.errors,
             ContainsSubstring(empty.string() + ": the file is empty") && ContainsSubstring("absent.core: "));
}

TEST_CASE("linked folders are searched, and each dump is explained once", "[explain]") {
  const auto add = [](const std::string& file) {
    return testing::scratch_file("linked/" + file, read_file(testing::packed_dump("trap_O")));
  };
  const auto own = add("job/run7/rank0.core");
  const auto elsewhere = add("scratch/node1/rank1.core").parent_path();
  const auto job = own.parent_path().parent_path();
  create_directory_symlink(elsewhere, job / "node1");
  create_directory_symlink(job / "run7", job / "latest");
  create_directory_symlink(job, elsewhere / "back");
  create_symlink(own, job / "a_copy.core");
  create_symlink(job / "deleted", job / "rank2.core");
  for (const auto& route : {std::vector<std::string>{}, {"--via", "env"}}) {
    auto arguments = route;
    arguments.insert(arguments.end(), {"explain", "--json", job});
    const auto document = json::parse(run_warpsight(arguments).output);
    CHECK(document["clusters"].at(0)["sources"] == json::array({job / "node1/rank1.core", own}));
    REQUIRE(document["errors"].size() == 1);
    CHECK_THAT(document["errors"][0].dump(), ContainsSubstring("rank2.core"));
  }
}

TEST_CASE("explain refuses bad input with status 2", "[explain]") {
  const auto refusal = [](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "explain");
    const auto result = run_warpsight(arguments);
    CHECK(result.status.code == 2);
    CHECK(result.output.empty());
    return result.errors;
  };
  CHECK_THAT(refusal({}), ContainsSubstring("Name a GPU core dump"));
  CHECK_THAT(refusal({testing::packed_dump("truncated")}), ContainsSubstring("skip_constbank_memory"));
  CHECK_THAT(refusal({testing::scratch_file("logs/a.txt", "a").parent_path()}), ContainsSubstring("no GPU core dump"));
}

TEST_CASE("explain reads a dump from a pipe", "[explain]") {
  const auto result = run_process({.arguments = {"sh", "-c", R"(cat "$1" | "$0" explain /dev/stdin)",
                                                 testing::warpsight_program(), testing::packed_dump("hang_O")}});
  CHECK_THAT(result.output, StartsWith("Hang: block 7") && !ContainsSubstring("Look around"));
}

TEST_CASE("without nvdisasm, explain says what the dump alone shows", "[explain]") {
  if (exists(Path("/usr/local/cuda/bin/nvdisasm"))) SKIP("nvdisasm is in /usr/local/cuda, where it is always found");
  const TemporaryFolder empty;
  const auto result = run_process({.arguments = {testing::warpsight_program(), "explain", "--json",
                                                 testing::dump("hang_O"), testing::dump("wild_read_O")},
                                   .environment = {{"PATH", empty.path()},
                                                   {"CUDA_HOME", empty.path()},
                                                   {"CUDA_PATH", empty.path()},
                                                   {"XDG_CACHE_HOME", empty.path()}}});
  REQUIRE(result.status.success());
  const auto reports = json::parse(result.output)["reports"];
  int threads = 0;
  for (const auto& group : reports[0]["groups"]) {
    threads += group["threads"].get<int>();
    CHECK(group["state"] == "unknown");
    CHECK(group["suspect"] == false);
  }
  CHECK(threads == 128);
  CHECK(reports[1]["kind"] == "illegal_address");
  for (const auto& report : reports) CHECK_THAT(report["missing"].dump(), ContainsSubstring("nvdisasm"));
}

TEST_CASE("one helper that fails for two callers is two causes", "[explain]") {
  const auto called_from = [](int line) {
    return Report{.kind = ReportKind::trap,
                  .grid = Grid{.kernel = "void (anonymous namespace)::step<(bool)1, 4>(int (*)(int))"},
                  .frames = {{"check", "/src/a.cu", 3}, {"step", "/src/a.cu", line}}};
  };
  const auto clusters = cluster_reports({called_from(10), called_from(20), called_from(20)});
  REQUIRE(clusters.size() == 2);
  CHECK(clusters[0].signature == "trap (anonymous namespace)::step<(bool)1, 4> a.cu:3<a.cu:20");
  CHECK(clusters[0].reports == std::vector<std::size_t>{1, 2});
}

TEST_CASE("a report leads with the user's code and folds recursion", "[explain]") {
  Report report{.kind = ReportKind::trap,
                .title = "Trap",
                .grid = Grid{.blocks = {2, 2, 1}, .threads = {8, 1, 1}, .kernel = "top(int)"}};
  report.frames = {{"__trap", "/usr/local/cuda/include/crt/device_functions.h", 9, {}, true}};
  report.frames.insert(report.frames.end(), 500, {"descend(int)", "/src/\xff.cu", 4});
  report.frames.push_back({"top(int)", "/src/a.cu", 7});
  CHECK(render(report_text(report), false) ==
        "Trap\n\n  \\xff.cu:4 in descend (500 times), called from a.cu:7 in top<<<(2,2,1),8>>>\n    (in __trap)\n");
  CHECK(json::parse(reports_document({report}))["reports"][0]["frames"].size() == 502);
}

TEST_CASE("the progress bar fits its line and shows only on a terminal", "[explain]") {
  CHECK(progress_line(1, 4, "rank\x1b.core", 80) == "[######..................] 1/4 rank?.core");
  CHECK(progress_line(4, 4, "rank.core", 10).size() == 10);
  const auto command =
      shell_join({testing::warpsight_program(), "explain", testing::dump("hang_O"), testing::dump("hang_O")});
  CHECK(run_process({.arguments = {"sh", "-c", command}}).errors.empty());
  if (!local_machine()->search_for("script")) SKIP("needs script(1) for a terminal");
  const auto on_terminal =
      run_process({.arguments = {"script", "-qec", command, "/dev/null"}, .environment = {{"TERM", "xterm"}}});
  CHECK_THAT(on_terminal.output, ContainsSubstring("] 0/2 hang_O.core"));
}

}  // namespace
}  // namespace warpsight
