#include <catch2/catch_test_macros.hpp>

#include "base/text.hpp"
#include "bench/bench.hpp"
#include "tests/support/debugging.hpp"

using namespace warpsight;
using namespace warpsight::testing;

TEST_CASE("the 10,000th launch is reached at nearly the job's own speed", "[arrays][launch][gpu]") {
  REQUIRE_GPU();
  const std::string program = cuda_program("bench/arrays.cu", Build::optimised);
  const auto reach = [&](int number, const std::string& cycles) {
    Debugging gpu(program);
    return bench::seconds([&] {
      gpu.run(fmt::format("break launch layer number {}", number));
      REQUIRE(contains(gpu.run(fmt::format("run {} {}", number, cycles)), fmt::format("(number {} of", number)));
    });
  };
  const double start_up = reach(1, "0");
  for (const auto& [cycles, length] : {std::pair{"0", "empty kernels"}, {"200000", "kernels of 0.1 ms"}}) {
    const double alone = bench::seconds([&] { REQUIRE(run_process({{program, "10000", cycles}}).status.success()); });
    bench::report_ratio(fmt::format("the 10,000th of {}, less start-up, against the job alone", length),
                        reach(10'000, cycles) - start_up, alone, "s", bench::at_most(2));
  }
}

TEST_CASE("save-array is about as fast as cuda-gdb's dump", "[arrays][save][gpu]") {
  REQUIRE_GPU();
  const TemporaryFolder folder;
  Debugging gpu(cuda_program("bench/arrays.cu", Build::debug));
  gpu.run("break use");
  gpu.run("run");
  gpu.run("set max-value-size unlimited");
  const auto dump = fmt::format("dump binary value {} *values@16777216", (folder / "plain").string());
  const double plain = bench::best_seconds(2, [&] { gpu.session.query(dump); });
  const auto save = fmt::format("save-array {} float[4096][4096] values", (folder / "saved.npy").string());
  const double ours = bench::best_seconds(2, [&] { gpu.run(save); });
  REQUIRE(read_file(folder / "saved.npy").ends_with(read_file(folder / "plain")));
  bench::report_ratio("save-array of 64 MB, against dump binary value", ours, plain, "s", bench::at_most(1.25));
}
