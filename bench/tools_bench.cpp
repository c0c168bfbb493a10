#include <catch2/catch_test_macros.hpp>

#include "base/text.hpp"
#include "bench/bench.hpp"
#include "debugger/machine/machine.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;
using namespace warpsight::testing;

TEST_CASE("inspect finds a kernel in PyTorch's CUDA library", "[inspect]") {
  const auto* const find_torch =
      "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])";
  const auto python = local_machine()->find_tool("python3");
  const Path library =
      Path(python ? trim(run_process({{*python, "-c", find_torch}}).output) : "") / "lib/libtorch_cuda.so";
  if (!exists(library)) SKIP("needs PyTorch with CUDA");
  // Both sides start with the file in memory.
  run_process({{"cksum", library}});
  const double listing = bench::seconds([&] {
    REQUIRE(run_process({{local_machine()->require_tool("cuobjdump"), "-res-usage", library}}).status.success());
  });
  const auto find_kernel = [&] {
    REQUIRE(contains(run_warpsight({"inspect", library, "--kernel", "indexSelectSmallIndex"}).output, "SASS"));
  };
  bench::report_ratio("inspect, first time, against cuobjdump -res-usage", bench::seconds(find_kernel), listing, "s",
                      bench::at_most(1.2));
  bench::report_figure("inspect, second time", bench::seconds(find_kernel), "s", bench::at_most(0.5));
}

TEST_CASE("run costs a healthy job little", "[run][gpu]") {
  REQUIRE_GPU();
  const std::vector<std::string> job{cuda_program("tests/data/programs/workloads.cu", Build::optimised), "short", "10"};
  std::vector<std::string> watched{"run", "--hang-after", "2s", "--"};
  watched.insert(watched.end(), job.begin(), job.end());
  const double alone = bench::seconds([&] { REQUIRE(run_process({job}).status.success()); });
  bench::report_ratio("run --hang-after 2s on 200,000 short kernels, against the job alone",
                      bench::seconds([&] { REQUIRE(run_warpsight(watched).status.success()); }), alone, "s",
                      bench::at_most(1.1));
}
