// The part of inventory.hpp that judges: whether kernels can run, and what may go wrong when they do.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "debugger/inspect/inventory.hpp"

namespace warpsight {

const RoutineBuild* best_build(const Inventory& inventory, const Routine& routine, CodeKind kind,
                               std::optional<Architecture> gpu) {
  const RoutineBuild* best = nullptr;
  for (const auto& build : routine.builds) {
    const auto& unit = inventory.units[build.unit];
    if (unit.kind != kind || (gpu && !runs_on(kind, unit.architecture, *gpu))) continue;
    if (best == nullptr || unit.architecture > inventory.units[best->unit].architecture) best = &build;
  }
  return best;
}

Compatibility compatibility(const Inventory& inventory, const Routines& kernels, const TargetGpu& gpu) {
  Compatibility result{.gpu = gpu, .kernels = kernels.size()};
  for (const auto* kernel : kernels) {
    auto support = Support::none;
    if (best_build(inventory, *kernel, CodeKind::sass, gpu.architecture) != nullptr) {
      support = Support::native;
    } else if (const auto* build = best_build(inventory, *kernel, CodeKind::ptx, gpu.architecture)) {
      support = Support::compiled_from_ptx;
      const auto version = inventory.units[build->unit].ptx_version;
      if (version && gpu.driver_cuda && cuda_for_ptx(*version) > *gpu.driver_cuda) {
        support = Support::driver_too_old;
        result.cuda_needed = std::max(result.cuda_needed.value_or(Release{}), cuda_for_ptx(*version));
      }
    }
    if (support > result.support) result.affected = 0;
    result.support = std::max(result.support, support);
    if (support == result.support) ++result.affected;
  }
  return result;
}

std::string describe(const Compatibility& compatibility) {
  const auto& gpu = compatibility.gpu;
  const auto architecture = to_string(Architecture{gpu.architecture.number});
  const auto place = gpu.name.empty() ? architecture : fmt::format("{} ({})", gpu.name, architecture);
  const auto share =
      compatibility.affected == compatibility.kernels
          ? ""
          : fmt::format("{} of {}: ", with_commas(compatibility.affected), counted(compatibility.kernels, "kernel"));
  const auto sentence = [&](std::string_view first, std::string_view later) {
    return fmt::format("{}{} on {}", share, share.empty() ? first : later, place);
  };
  switch (compatibility.support) {
    case Support::native: return fmt::format("Runs natively on {}.", place);
    case Support::compiled_from_ptx:
      return fmt::format("{} by PTX compilation, which slows the first start. Build with -arch={} to avoid it.",
                         sentence("Runs", "run"), architecture);
    case Support::driver_too_old:
      return fmt::format(
          "{}: the PTX needs a driver for CUDA {}, and this one is for {}. Build with -arch={}, or update the driver.",
          sentence("Cannot run", "cannot run"), to_string(compatibility.cuda_needed.value_or(Release{})),
          to_string(gpu.driver_cuda.value_or(Release{})), architecture);
    case Support::none: break;
  }
  return fmt::format("{}: \"no kernel image is available for execution on the device\". Build with -arch={}.",
                     sentence("Cannot run", "cannot run"), architecture);
}

std::vector<KernelWarning> warnings_about(const Routine& kernel) {
  bool unknown_stack = false;
  std::uint64_t local_bytes = 0;
  for (const auto& build : kernel.builds) {
    if (!build.resources) continue;
    unknown_stack |= !build.resources->stack;
    local_bytes = std::max(local_bytes, build.resources->local + build.resources->stack.value_or(0));
  }
  constexpr std::string_view overflow =
      "It can overflow the default stack of 1 KiB a thread: raise cudaLimitStackSize with cudaDeviceSetLimit.";
  std::vector<KernelWarning> warnings;
  if (!kernel.recursion.empty()) {
    warnings.push_back({KernelWarning::Kind::recursion,
                        fmt::format("recursion in {} makes its stack size unknown. {}", kernel.recursion, overflow)});
  } else if (unknown_stack) {
    warnings.push_back({KernelWarning::Kind::unknown_stack,
                        fmt::format("its stack size is unknown, through recursion or an indirect call. {}", overflow)});
  }
  if (local_bytes >= heavy_local_bytes) {
    warnings.push_back({KernelWarning::Kind::heavy_local_memory,
                        fmt::format("uses {} of local memory a thread. That is slow, and the driver reserves it for "
                                    "every thread that the GPU can hold, so a launch can run out of memory.",
                                    byte_size(local_bytes))});
  }
  return warnings;
}

std::string_view name_of(Support support) {
  return std::array{"native", "ptx", "driver_too_old", "none"}.at(static_cast<std::size_t>(support));
}

std::string_view name_of(KernelWarning::Kind kind) {
  return std::array{"recursion", "unknown_stack", "heavy_local_memory"}.at(static_cast<std::size_t>(kind));
}

}  // namespace warpsight
