#include "debugger/diagnosis/wording/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"

namespace warpsight {
namespace {

// A library whose kernels its users get ready-made.
struct Library {
  std::string_view name;
  std::string_view prefixes;  // Of its kernels' names, with blanks between.
  std::string_view arguments;
};

constexpr std::string_view blas_arguments = "the pointers, sizes and leading dimensions";
constexpr std::string_view tensor_arguments = "the tensors, their lifetimes and any indexes";
constexpr auto libraries = std::to_array<Library>({
    {"NCCL", "ncclDevKernel ncclKernel ncclSymDevKernel", "the buffers and counts"},
    {"cuDNN", "cudnn:: cudnn_ implicit_convolve_ precomputed_convolve_ winograd", "the pointers and descriptors"},
    {"cuBLAS or cuDNN",
     "sm70_xmma sm75_xmma sm80_xmma sm86_xmma sm89_xmma sm90_xmma sm100_xmma volta_ turing_ ampere_ "
     "cutlass::Kernel<cutlass_ cutlass::Kernel2<cutlass_ cutlass3x_",
     blas_arguments},
    {"cuBLAS",
     "nvjet_ cublasLt:: cublas:: gemv2 gemvx:: gemvNSP_ internal::gemvx:: gemmk1_kernel gemmSN_ splitKreduce_kernel "
     "magma_sgemmEx_",
     blas_arguments},
    {"cuSPARSE", "cusparse::", "the pointers, sizes and index arrays"},
    {"cuFFT", "regular_fft vector_fft", "the buffers and the plan's sizes"},
    {"PyTorch", "at::native:: at::cuda:: at_cuda_detail:: c10:: c10d:: pytorch_flash:: fmha_cutlass", tensor_arguments},
    {"CuPy", "cupy_", "the arrays and any indexes"},
});

const Library* library_of(std::string_view kernel) {
  const auto name = sass::short_name(kernel);
  if (name.ends_with("_cublas")) return std::ranges::find(libraries, std::string_view("cuBLAS"), &Library::name);
  const auto* const found = std::ranges::find_if(libraries, [&](const Library& library) {
    return std::ranges::any_of(split(library.prefixes, ' '), [&](auto prefix) { return name.starts_with(prefix); });
  });
  return found != libraries.end() ? found : nullptr;
}

bool is_numba(std::string_view kernel) { return contains(kernel, "cudapy") || kernel.starts_with("__main__::"); }

// CUB, Thrust or CUTLASS, which the user builds from headers.
std::string_view header_library(const Frame& frame) {
  const auto owner = owner_of(frame);
  if (owner != CodeOwner::library && owner != CodeOwner::primitive) return "";
  return contains(frame.file, "/cub/")                                         ? "CUB"
         : contains(frame.file, "/thrust/")                                    ? "Thrust"
         : contains(frame.file, "/cutlass/") || contains(frame.file, "/cute/") ? "CUTLASS"
                                                                               : "";
}

}  // namespace

std::string advice_for_lines(std::string_view kernel) {
  if (const auto* const library = library_of(kernel))
    return fmt::format("The kernel is part of {}, which ships no line table.", library->name);
  if (kernel.starts_with("triton_"))
    return "The kernel has no line table. Triton makes one unless TRITON_DISABLE_LINE_INFO is set.";
  if (is_numba(kernel)) return "The kernel has no line table. Ask for one with @cuda.jit(lineinfo=True).";
  // A name that isn't mangled is usually that of a kernel compiled at run time.
  return fmt::format("The kernel has no line table. Build it with -lineinfo, which doesn't slow it down{}.",
                     kernel.empty() || kernel.ends_with(')') ? "" : R"( (in CuPy, options=("-lineinfo",)))");
}

std::string advice_for_variables(std::string_view kernel, std::string_view file) {
  if (const auto* const library = library_of(kernel))
    return fmt::format("The kernel is part of {}, which ships without variables.", library->name);
  if (is_numba(kernel)) return "Variables need @cuda.jit(debug=True, opt=False).";
  if (file.ends_with(".py") || kernel.starts_with("triton_"))
    return "Triton keeps its variables if the job is run with LLVM_EXTRACT_DI_LOCAL_VARIABLES=1.";
  return "Variables need a build with -g -G.";
}

void fit_next_steps(Report& report) {
  const bool is_bad_address = report.kind == ReportKind::illegal_address || report.kind == ReportKind::out_of_range ||
                              report.kind == ReportKind::misaligned_address ||
                              report.kind == ReportKind::invalid_address_space;
  if (!is_bad_address || !report.grid || report.next_steps.empty() || report.tensor_copy || !report.causes.empty())
    return;
  const auto& kernel = report.grid->kernel;
  const Frame* const leading = leading_frame(report.frames);
  if (const auto* const library = library_of(kernel);
      library != nullptr && (leading == nullptr || !is_user_code(*leading))) {
    report.next_steps[0] = fmt::format("The kernel is part of {}, so check {} of the call that launched it.",
                                       library->name, library->arguments);
  } else if (const auto name = leading != nullptr ? header_library(*leading) : ""; !name.empty()) {
    const bool compares = contains(kernel, "merge_sort::") || contains(kernel, "MergeSort");
    report.next_steps[0] =
        compares
            ? "A merge sort leaves its arrays if the comparator is no strict weak order. Check that it is false for "
              "equal elements, and for NaNs."
            : fmt::format("The access is in {}'s own code, so check the pointers, sizes and strides that it was given.",
                          name);
  }
}

}  // namespace warpsight
