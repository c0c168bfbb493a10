#include "debugger/inspect/inspection.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "debugger/machine/gpus.hpp"

namespace warpsight {
namespace {

// Each architecture once.
std::vector<TargetGpu> gpus_of(Machine& machine) {
  const auto installed = find_gpus(machine);
  std::vector<TargetGpu> gpus;
  for (const auto& gpu : installed.gpus) {
    if (gpu.architecture && std::ranges::count(gpus, *gpu.architecture, &TargetGpu::architecture) == 0) {
      gpus.push_back({*gpu.architecture, gpu.name, installed.cuda});
    }
  }
  return gpus;
}

CodeListing list_code(Binary& binary, const InspectRequest& request, const std::vector<TargetGpu>& gpus) {
  const auto& inventory = binary.inventory();
  if (inventory.routines.empty()) throw Error(describe_without_kernels(inventory, request.path));
  const auto& routine = routine_named(inventory, request.sass + request.ptx);
  auto gpu = gpus.empty() ? std::nullopt : std::optional(gpus[0].architecture);
  // Code for another GPU than the machine's is still worth reading.
  const bool fits = best_build(inventory, routine, CodeKind::sass, gpu) != nullptr ||
                    (request.sass.empty() && best_build(inventory, routine, CodeKind::ptx, gpu) != nullptr);
  if (request.architecture.empty() && !fits) gpu.reset();
  return request.sass.empty() ? binary.ptx(routine, gpu) : binary.sass(routine, gpu);
}

// What that GPU would load: its best SASS, and its best PTX.
std::vector<RoutineBuild> builds_for(const Inventory& inventory, const Routine& kernel, Architecture gpu,
                                     bool ptx_only) {
  std::vector<RoutineBuild> builds;
  for (const auto kind : {CodeKind::sass, CodeKind::ptx}) {
    const auto* const best = best_build(inventory, kernel, kind, gpu);
    if (best != nullptr && (kind == CodeKind::ptx || !ptx_only)) builds.push_back(*best);
  }
  return builds;
}

}  // namespace

std::variant<Inspection, CodeListing> inspect(const std::shared_ptr<Machine>& machine, const InspectRequest& request,
                                              const ListingProgress& progress) {
  if (!request.sass.empty() && !request.ptx.empty()) fail("Ask for --sass or --ptx, one at a time.");
  const auto asked = parse_architecture(request.architecture);
  if (!request.architecture.empty() && !asked) {
    fail("--arch takes an architecture such as sm_90, not '{}'.", request.architecture);
  }
  Tasks tasks;
  const auto gpus = tasks.spawn([&] { return asked ? std::vector<TargetGpu>{{{asked->number}}} : gpus_of(*machine); });
  const auto binary = std::make_shared<Binary>(machine, request.path, progress);
  if (!request.sass.empty() || !request.ptx.empty()) return list_code(*binary, request, gpus.get());

  const auto& inventory = binary->inventory();
  Inspection inspection{request.path, binary, find_kernels(inventory, request.kernel)};
  inspection.examined = binary->examine(inspection.kernels);
  for (const auto* kernel : inspection.kernels) {
    auto builds =
        asked ? builds_for(inventory, *kernel, *asked, request.architecture.starts_with("compute_")) : kernel->builds;
    if (!builds.empty()) inspection.rows.push_back({kernel, std::move(builds)});
  }
  if (inspection.kernels.empty()) return inspection;
  for (const auto& gpu : gpus.get())
    inspection.compatibility.push_back(compatibility(inventory, inspection.kernels, gpu));
  return inspection;
}

}  // namespace warpsight
