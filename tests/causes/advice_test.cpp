#include "debugger/diagnosis/wording/advice.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "debugger/diagnosis/faults/bit_patterns.hpp"

namespace warpsight {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("advice fits the kernel's maker", "[advice]") {
  CHECK_THAT(advice_for_lines("scale(float*)"), ContainsSubstring("-lineinfo") && !ContainsSubstring("CuPy"));
  for (const auto* const kernel :
       {"nvjet_tst_128x64_64x8_h_bz_NNT", "ampere_sgemm_32x32_sliced1x4_nn",
        "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
        "void at::native::reduce_kernel<512, 1>(at::native::ReduceOp<float>)", "triton_poi_fused_add_0"}) {
    CHECK_THAT(advice_for_lines(kernel), !ContainsSubstring("-lineinfo"));
    CHECK_THAT(advice_for_variables(kernel, ""), !ContainsSubstring("-G"));
  }
  CHECK_THAT(advice_for_variables("add", "kernels.py"), ContainsSubstring("Triton") && !ContainsSubstring("-G"));
  CHECK_THAT(advice_for_variables("add(float*)", "kernels.cu"), ContainsSubstring("-g -G"));

  Report sort{.kind = ReportKind::out_of_range,
              .grid = Grid{.kernel = "void cub::detail::merge_sort::DeviceMergeSortMergeKernel<Cell>(bool)"},
              .frames = {{"cub::SerialMerge", "/opt/include/cub/block/block_merge_sort.cuh", 97}},
              .next_steps = {"Check the launch's third argument."}};
  fit_next_steps(sort);
  CHECK_THAT(sort.next_steps.at(0), ContainsSubstring("comparator"));
}

TEST_CASE("few random words pass for floats", "[advice]") {
  constexpr int tries = 50'000;
  int round = 0;
  int pairs = 0;
  std::uint64_t bits = 1;
  for (int at = 0; at < tries; ++at) {
    bits = bits * 6364136223846793005U + 1442695040888963407U;
    round += faults::as_round_floats(bits >> 32, 4) ? 1 : 0;
    pairs += faults::as_float_data(bits, 8) ? 1 : 0;
  }
  CHECK(round < tries / 10'000 * 2);
  CHECK(pairs < tries / 35);
  CHECK(faults::as_round_floats(0x3dcccccd, 4) == "the float 0.1");
  CHECK(!faults::as_round_floats(1 << 30, 4));
}

TEST_CASE("the host's stack is told from the driver's mappings", "[advice]") {
  CHECK(faults::host_region_of(0x7ffd5ad0c900, 0x7f2db77ac200) == "the host's stack");
  // Under a debugger, with no randomisation, GPU memory is where a stack would otherwise be.
  CHECK(!faults::host_region_of(0x7ffdb4000004, 0x7ffdb17afa80));
  CHECK(faults::host_region_of(0x7fffffffc31c, 0x7ffdb17afa80) == "the host's stack");
  CHECK(!faults::host_region_of(0x7f2d8a000000, 0x7f2db77ac200));
}

}  // namespace
}  // namespace warpsight
