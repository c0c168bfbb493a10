#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/wording/readable_name.hpp"
#include "debugger/diagnosis/wording/wording.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight {
namespace {

TEST_CASE("a name is demangled however long it is", "[readable]") {
  std::string mangled = "_Z6kernelIJ";
  std::string expected;
  for (int at = 1000; at < 1600; ++at) {
    mangled += fmt::format("8Type{}", at);
    expected += fmt::format("{}Type{}", expected.empty() ? "" : ", ", at);
  }
  CHECK(sass::demangle(mangled + "EEvv") == "void kernel<" + expected + ">()");
}

TEST_CASE("a corrupt name stays as it is", "[readable]") {
  const auto deep = "_Z1f" + std::string(30'000, 'P') + "i";
  CHECK(sass::demangle(deep) == deep);
  // Each parameter is a pair of the one before, so the name doubles 36 times.
  std::string doubling = "_Z1f1AIiiE";
  for (const char previous : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    doubling += fmt::format("S_IS{0}_S{0}_E", previous);
  }
  CHECK(sass::demangle(doubling) == doubling);
}

TEST_CASE("a long name keeps the template argument that tells the operation", "[readable]") {
  CHECK(readable_name("void scale<float, 4>(float*)") == "scale<float, 4>");
  CHECK(
      readable_name("void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, float, float, "
                    "at::native::binary_internal::MulFunctor<float> >, std::array<char*, 3ul> >(int)") ==
      "at::native::vectorized_elementwise_kernel<MulFunctor, ...>");
  CHECK(readable_name(
            "void at::native::elementwise_kernel<128, 2, at::native::gpu_kernel_impl<at::native::(anonymous "
            "namespace)::gelu_kernel(at::TensorIteratorBase&)::{lambda()#1}::operator()() const::{lambda(float)#1}>("
            "at::TensorIteratorBase&)::{lambda(int)#1}, OffsetCalculator<2, unsigned int> >(int)") ==
        "at::native::elementwise_kernel<gelu_kernel, ...>");
  CHECK(readable_name("void cub::CUB_300_SM_900::detail::merge_sort::MergeKernel<cub::policy<Cell*>::Policy600, "
                      "thrust::device_ptr<Cell>, unsigned int, (anonymous namespace)::ByRow, (bool)1>(bool)") ==
        "cub::merge_sort::MergeKernel<Cell, ByRow, ...>");
  CHECK(readable_name("void cutlass::device_kernel<cutlass::gemm::kernel::GemmUniversal<cute::tuple<int, int, int>, "
                      "cutlass::half_t, void> >(Params)") == "cutlass::device_kernel<GemmUniversal<...>>");
  CHECK(readable_name(
            "cute::Comparison<cute::tuple<cute::C<1>, cute::C<2>, cute::C<3>, cute::C<4> > >::operator< <int>") ==
        "Comparison<tuple<...>>::operator<<...>");
  CHECK(unqualified_name("cutlass::PipelineTmaAsync<6>::consumer_wait(cutlass::PipelineState<6u>)") == "consumer_wait");
}

std::vector<Frame> cutlass_wait() {
  const std::string headers = "/opt/cutlass/include/cutlass/";
  return {{"cutlass::arch::ClusterBarrier::wait", headers + "arch/barrier.h", 425, {}, true},
          {"cutlass::PipelineTmaAsync<6>::consumer_wait", headers + "pipeline/sm90_pipeline.hpp", 620, {}, true},
          {"Mainloop::mma", headers + "gemm/collective/mainloop.hpp", 547, {}, true},
          {"cutlass::device_kernel<Gemm>", headers + "device_kernel.h", 123}};
}

TEST_CASE("a library's inline chain is folded to the frames that say something", "[readable]") {
  using Catch::Matchers::ContainsSubstring;
  const Report report{.kind = ReportKind::trap, .title = "Trap", .frames = cutlass_wait(), .instruction = "BPT.TRAP"};
  CHECK(render(report_text(report), false) ==
        "Trap\n\n"
        "  mainloop.hpp:547 in Mainloop::mma, inlined at device_kernel.h:123 in cutlass::device_kernel<Gemm>\n"
        "     BPT.TRAP  (in consumer_wait; --full shows 2 more frames)\n");
  CHECK_THAT(render(report_text(report, {.full = true}), false),
             ContainsSubstring("barrier.h:425") && ContainsSubstring("sm90_pipeline.hpp:620"));
  CHECK(describe_place({.frames = cutlass_wait()}) == "consumer_wait at mainloop.hpp:547");
}

TEST_CASE("the host's line that launched the kernel leads a report", "[readable]") {
  const Report report{.kind = ReportKind::trap,
                      .title = "Trap",
                      .grid = Grid{.blocks = {64, 1, 1}, .threads = {128, 1, 1}, .kernel = "take_rows"},
                      .frames = {{"take_rows", "/src/kernels.py", 12}},
                      .launch_site = LaunchSite{.python_frames = {{"mix", "/src/model.py", 31}}}};
  CHECK_THAT(render(report_text(report), false),
             Catch::Matchers::StartsWith(
                 "Trap\n\n  model.py:31 in mix launched take_rows<<<64,128>>>\n  kernels.py:12 in take_rows\n"));
}

}  // namespace
}  // namespace warpsight
