// Reports from dumps that `warpsight run` made on an H100. tests/data/history/record.sh makes them again.

#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "debugger/history/merged_functions.hpp"
#include "debugger/history/tensor_places.hpp"
#include "tests/history/watched_job.hpp"

using namespace warpsight;
using namespace warpsight::testing;

namespace {

std::string recorded_dump(const std::string& name) { return project_file("tests/data/history") / (name + ".core.xz"); }

nlohmann::json recorded_report(const std::string& name) {
  return nlohmann::json::parse(run_warpsight({"explain", "--json", recorded_dump(name)}).output).at("reports").at(0);
}

int script_line(const std::string& comment) {
  return line_marked(project_file("tests/data/history/experts.py"), comment);
}
int pages_line(const std::string& comment) { return line_marked(project_file("tests/data/history/pages.cu"), comment); }

bool has_line(const nlohmann::json& frames, std::string_view file, int line) {
  return std::ranges::any_of(frames, [&](const nlohmann::json& frame) {
    return frame["line"] == line && frame["file"].get<std::string>().ends_with(file);
  });
}

}  // namespace

TEST_CASE("a bad row is named by its tensor, its index and the script's line", "[history]") {
  const auto report = recorded_report("experts_row");
  CHECK(report["summary"].get<std::string>().ends_with("read row 7,000,000 of weights, float16[4096, 128]"));
  CHECK(report["allocation"]["name"] == "weights");
  CHECK(report["allocation"]["shape"] == nlohmann::json{4096, 128});
  CHECK(report["allocation"]["freed_at"].is_null());
  CHECK(has_line(report["allocation"]["allocated_at"], "experts.py", script_line("weights")));
  CHECK(report["index"]["value"] == 7'000'000);
  CHECK(report["index"]["limit"] == 4096);
  CHECK(report["launch_site"]["number"] == 3);
  CHECK(has_line(report["launch_site"]["python_frames"], "experts.py", script_line("bad row")));
  CHECK(contains(run_warpsight({"explain", recorded_dump("experts_row")}).output, "loaded from choice[12]"));
}

TEST_CASE("an assert's value is named by its tensor, and a length that guards its load is left out", "[history]") {
  const auto text = run_warpsight({"explain", recorded_dump("experts_share")}).output;
  INFO(text);
  CHECK(contains(text, "In the condition, element 41 of parameter 2"));
  CHECK(contains(text, ") is 1.75.\n"));
  CHECK(contains(text, " is shares[41]."));
  CHECK_FALSE(contains(text, "parameter 1"));
}

TEST_CASE("a tensor that was reused on another stream is the cause", "[history]") {
  const auto cause = recorded_report("experts_reuse")["causes"].at(0);
  CHECK(cause["id"] == "freed_memory");
  const auto text = cause["text"].get<std::string>();
  CHECK(contains(text, fmt::format("choice, int32[64], which was freed at experts.py:{}", script_line("early free"))));
  CHECK(contains(text, fmt::format("stream 1 for ones, float32[64], made at experts.py:{}", script_line("heir"))));
}

TEST_CASE("of a hundred launches that were queued together, the right one is named", "[history]") {
  const auto report = recorded_report("pages_streams");
  CHECK(report["launch_site"]["number"] == 74);
  CHECK(has_line(report["launch_site"]["host_frames"], "pages.cu", pages_line("the step")));
  CHECK_FALSE(contains(report["launch_site"].dump(), "write_keys"));
  CHECK(report["causes"].empty());
  CHECK(contains(run_warpsight({"--batch", "-ex", "launches number 74", recorded_dump("pages_streams")}).output,
                 "an allocation of 2 MiB"));
}

TEST_CASE("a graph's node is named, and a replay that can't be told is not", "[history]") {
  const auto site = recorded_report("pages_graph")["launch_site"];
  CHECK(site["graph"]["node"] == 2);
  CHECK(site["graph"]["replay"].is_null());
  CHECK(has_line(site["host_frames"], "pages.cu", pages_line("the step")));
}

TEST_CASE("memory that went back to its pool is named with both lines", "[history]") {
  const auto report = recorded_report("pages_pool");
  CHECK(report["causes"].at(0)["id"] == "freed_memory");
  CHECK(report["allocation"]["bytes"] == 64 << 20);
  CHECK(has_line(report["allocation"]["allocated_at"], "pages.cu", pages_line("from the pool")));
  CHECK(has_line(report["allocation"]["freed_at"], "pages.cu", pages_line("to the pool")));
}

TEST_CASE("a function that was merged with its twin gets its own name back", "[history]") {
  const std::string file = project_file("tests/data/history/pages.cu");
  Sources sources(local_machine(), {});
  const auto corrected = [&](int calling_line) {
    std::vector<Frame> chain{{"_Z10write_keysPfPKiP11CUstream_st", file, 8}, {"operator()", file, calling_line}};
    history::correct_merged_functions(chain, sources);
    return chain[0];
  };
  CHECK(corrected(pages_line("the step")) == Frame{.function = "write_values", .inlined = true});
  CHECK(corrected(pages_line("the step") - 1).line == 8);
}

TEST_CASE("an address is placed in a tensor by its strides", "[history]") {
  const Tensor table{"table", "float32", 4, 0x10000, {8, 3}, {4, 1}};
  CHECK(history::describe_position(table, 0x10000 + 16 * 9) == "row 9 of table, float32[8, 3]");
  CHECK(history::describe_position(table, 0x10000 - 4) == "row -1 of table, float32[8, 3]");
  CHECK(history::element_name(table, 0x10000 + 16 * 2 + 8) == "table[2, 2]");
  CHECK(history::element_name(table, 0x10000 + 12).empty());
  const Tensor transposed{"table", "float32", 4, 0x10000, {3, 8}, {1, 4}};
  CHECK(history::describe_position(transposed, 0x20000).empty());
  CHECK(history::element_name(transposed, 0x10000 + 16 * 2 + 4) == "table[1, 2]");
}

TEST_CASE("a wrapped offset is suggested only where it would have been inside the tensor", "[history]") {
  constexpr Address start = 0x7f0000000000;
  constexpr Address half = Address{1} << 31;
  const Tensor image{"image", "uint8", 1, start, {49152, 65536}, {65536, 1}};
  CHECK(history::describe_wrap(image, start - half).starts_with("4 GiB further on is row 32,768 of image"));
  CHECK(history::describe_wrap(image, start - half - 1).empty());
  CHECK(history::describe_wrap(image, start - 4).empty());
  CHECK(history::describe_wrap(image, start + 2 * half).empty());
  const Tensor small{"small", "uint8", 1, start, {4096, 128}, {128, 1}};
  CHECK(history::describe_wrap(small, start - half).empty());
}
