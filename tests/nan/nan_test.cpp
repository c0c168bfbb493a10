#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

Path evidence_of(const std::string& job) { return project_file("tests/data/nan") / (job + ".nan"); }

void require_all_right(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"python3", project_file("tests/nan/score.py"), warpsight_program(), "--all-right"});
  const auto result = run_process({arguments});
  INFO(result.output << result.errors);
  REQUIRE(result.status.success());
}

// Without the line breaks, which depend on the width.
std::string explained(const std::string& job) {
  const auto result = run_warpsight({"explain", evidence_of(job)});
  const auto text = result.output + result.errors;
  std::string words;
  for (const auto line : split_lines(text)) words += std::string(trim(line)) + " ";
  return words;
}

}  // namespace

TEST_CASE("evidence from an H100 gives each job's store, thread and origin", "[nan]") {
  require_all_right({"--evidence", project_file("tests/data/nan")});
}

TEST_CASE("a NaN's report tells where its infinity came from", "[nan]") {
  const auto chain = explained("chain");
  CHECK_THAT(chain, ContainsSubstring("NaN: block (300,0,0) thread (77,0,0)"));
  CHECK_THAT(chain,
             ContainsSubstring("inf / inf at chain.cu:21") && ContainsSubstring("The inf is from hexp at chain.cu:20"));
  CHECK_THAT(chain, ContainsSubstring("launch 23, which is number 8 of this kernel"));
  CHECK_THAT(explained("softmax"), ContainsSubstring("The inf is from exp(95) at softmax.cu:6"));
  CHECK_THAT(explained("packed_bfloat"), ContainsSubstring("Launch 1, of square, stored it at packed_bfloat.cu:5"));
  CHECK_THAT(explained("wmma"),
             ContainsSubstring("The inf in A was read from") && ContainsSubstring("came from the host"));
}

TEST_CASE("a NaN's JSON has the origin and the element's address", "[nan]") {
  const auto report =
      nlohmann::json::parse(run_warpsight({"explain", "--json", evidence_of("variance")}).output)["reports"][0];
  CHECK(report["kind"] == "nan");
  CHECK(report["origin"]["frames"][0]["line"] == 6);
  CHECK(report["origin"]["operands"][0]["value"] == "-1246.625");
  CHECK(report["origin"]["instruction"].is_string());
  CHECK(report["culprit"]["address"].is_string());
}

TEST_CASE("damaged evidence is refused by name", "[nan]") {
  const TemporaryFolder folder;
  auto bytes = read_file(evidence_of("variance"));
  write_file_atomically(folder / "short", bytes.substr(0, bytes.size() / 2));
  write_file_atomically(folder / "later", bytes.replace(bytes.find('\n') - 1, 1, "2"));
  CHECK_THAT(run_warpsight({"explain", folder / "short"}).errors, ContainsSubstring("damaged or cut short"));
  CHECK_THAT(run_warpsight({"explain", folder / "later"}).errors, ContainsSubstring("a later version"));
}

TEST_CASE("run --nan refuses what it can't do", "[nan]") {
  auto [flags, complaint] =
      GENERATE(table<std::vector<std::string>, std::string>({{{"--nan-skip", "gate"}, "need --nan"},
                                                             {{"--nan", "--nan-from", "0"}, "from 1"},
                                                             {{"--nan", "--nan-from", "x"}, "from 1"},
                                                             {{"--nan", "--thorough"}, "one such tool"},
                                                             {{"--nan", "--hang-after", "1s"}, "--hang-after"}}));
  flags.insert(flags.begin(), "run");
  flags.insert(flags.end(), {"--", "true"});
  const auto result = run_warpsight(flags);
  CHECK(result.status.code == 125);
  CHECK_THAT(result.errors, ContainsSubstring(complaint));
}

TEST_CASE("run --nan passes a job's output and exit code through", "[nan]") {
  const auto result = run_warpsight({"run", "--nan", "--", "sh", "-c", "echo hello; exit 3"});
  CHECK(result.status.code == 3);
  CHECK(result.output == "hello\n");
  CHECK_THAT(result.errors, ContainsSubstring("No process of the job started CUDA"));
}

TEST_CASE("run --nan doesn't call a job clean that it could not watch", "[nan]") {
  // This loads the library as the driver would, but names a Sanitizer API that isn't there.
  const auto* job =
      "import ctypes, os; os.environ['WARPSIGHT_STORES_SANITIZER'] = '/nowhere.so'; "
      "ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH']).InitializeInjection()";
  const auto result = run_warpsight({"run", "--nan", "--", "python3", "-c", job});
  CHECK(result.status.code == 125);
  CHECK_THAT(result.errors, ContainsSubstring("not all stores were checked") && ContainsSubstring("/nowhere.so"));
}

TEST_CASE("run --nan finds real NaNs", "[nan][gpu]") {
  REQUIRE_GPU();
  require_all_right({"chain", "graph", "matrix_store", "atomic_loss", "harmless"});
}

TEST_CASE("run --nan skips kernels and launches, and stops in the debugger", "[nan][gpu]") {
  REQUIRE_GPU();
  const std::string chain = cuda_program("tests/nan/jobs/chain.cu", Build::optimised);
  CHECK_THAT(run_warpsight({"run", "--nan", "--nan-skip", "gate", "--", chain}).output,
             ContainsSubstring("launch 24,"));
  CHECK_THAT(run_warpsight({"run", "--nan", "--nan-from", "25", "--", chain}).output, ContainsSubstring("launch 25,"));
  const auto stopped = run_warpsight(
      {"run", "--nan", "--debug", "--batch", "-ex", "print blockIdx.x * 1000 + threadIdx.x", "--", chain});
  CHECK(stopped.status.code == 70);
  CHECK_THAT(stopped.output, ContainsSubstring("300077"));
}
