#include <array>
#include <catch2/catch_test_macros.hpp>
#include <sstream>

#include "bench/bench.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;
using namespace warpsight::testing;

namespace {

std::array<double, 2> two_figures_of(const ProcessResult& result) {
  INFO(result.errors);
  REQUIRE(result.status.success());
  std::array<double, 2> figures{};
  REQUIRE(std::istringstream(result.output) >> figures[0] >> figures[1]);
  return figures;
}

}  // namespace

TEST_CASE("the job's history costs a training step little", "[history][training][gpu]") {
  REQUIRE_GPU();
  const std::string script = project_file("bench/training.py");
  const auto plain = run_process({{"python3", script}});
  if (plain.errors.find("No module named 'torch'") != std::string::npos) SKIP("needs PyTorch with CUDA");
  const auto alone = two_figures_of(plain);
  const auto watched = two_figures_of(run_warpsight({"run", "--", "python3", script}));
  bench::report_ratio("run, a step of a model bound by its launches, against the job alone", watched[0] * 1e3,
                      alone[0] * 1e3, "ms", bench::at_most(1.10));
  bench::report_ratio("run, a step of a model bound by the GPU, against the job alone", watched[1] * 1e3,
                      alone[1] * 1e3, "ms", bench::at_most(1.02));
}

TEST_CASE("run --nan costs a training step little, and finds nothing", "[nan][gpu]") {
  REQUIRE_GPU();
  const std::string script = project_file("bench/training.py");
  const auto plain = run_process({{"python3", script}});
  if (plain.errors.find("No module named 'torch'") != std::string::npos) SKIP("needs PyTorch with CUDA");
  const auto alone = two_figures_of(plain);
  const auto watched = two_figures_of(run_process({{warpsight_program(), "run", "--nan", "--", "python3", script}}));
  bench::report_ratio("run --nan, a step of a model bound by its launches, against the job alone", watched[0] * 1e3,
                      alone[0] * 1e3, "ms", bench::at_most(1.5));
  bench::report_ratio("run --nan, a step of a model bound by the GPU, against the job alone", watched[1] * 1e3,
                      alone[1] * 1e3, "ms", bench::at_most(5));
}

TEST_CASE("the job's history takes no more memory as the job goes on", "[history][flat][gpu]") {
  REQUIRE_GPU();
  const auto resident =
      two_figures_of(run_warpsight({"run", "--", cuda_program("bench/many_launches.cu", Build::release)}));
  bench::report_ratio("run, resident memory after ten million launches, against after one million", resident[1] / 1024,
                      resident[0] / 1024, "MiB", bench::at_most(1.01));
}
