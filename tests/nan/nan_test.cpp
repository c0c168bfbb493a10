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

void require_all_right(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"python3", project_file("tests/nan/score.py"), warpsight_program(), "--all-right"});
  const auto result = run_process({arguments});
  INFO(result.output << result.errors);
  REQUIRE(result.status.success());
}

}  // namespace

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
