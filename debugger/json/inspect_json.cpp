#include "debugger/json/inspect_json.hpp"

#include <fmt/format.h>

#include "debugger/json/json_document.hpp"

namespace warpsight {
namespace {

using nlohmann::ordered_json;

ordered_json build_json(const CodeUnit& unit, const std::optional<Resources>& used) {
  const bool settled = used && !unit.relocatable;
  return {{"architecture", to_string(unit.architecture, unit.kind)},
          {"code", name_of(unit.kind)},
          {"registers", used ? ordered_json(used->registers) : nullptr},
          {"shared_bytes", settled ? ordered_json(used->shared) : nullptr},
          {"local_bytes", settled ? ordered_json(used->local) : nullptr},
          {"stack_bytes", settled ? json_or_null(used->stack) : nullptr},
          {"debug", unit.debug ? ordered_json(name_of(*unit.debug)) : nullptr}};
}

ordered_json inspected_kernel_json(const Inventory& inventory, const Inspection::Row& row) {
  auto builds = ordered_json::array();
  for (const auto& build : row.builds) builds.push_back(build_json(inventory.units[build.unit], build.resources));
  auto warnings = ordered_json::array();
  for (const auto& warning : warnings_about(*row.kernel)) {
    warnings.push_back({{"kind", name_of(warning.kind)}, {"message", warning.message}});
  }
  return {{"name", row.kernel->name},
          {"mangled", row.kernel->mangled},
          {"builds", std::move(builds)},
          {"warnings", std::move(warnings)}};
}

}  // namespace

ordered_json inspection_json(const Inspection& inspection) {
  auto kernels = ordered_json::array();
  for (const auto& row : inspection.rows) kernels.push_back(inspected_kernel_json(inspection.inventory(), row));
  auto gpus = ordered_json::array();
  for (const auto& each : inspection.compatibility) {
    gpus.push_back({{"architecture", to_string(each.gpu.architecture)},
                    {"name", each.gpu.name.empty() ? ordered_json() : ordered_json(each.gpu.name)},
                    {"support", name_of(each.support)},
                    {"kernels", each.affected},
                    {"message", describe(each)}});
  }
  return {{"schema", 1},
          {"file", inspection.path},
          {"architectures", architectures_of(inspection.inventory(), inspection.kernels)},
          {"lto_architectures", lto_names(inspection.inventory())},
          {"kernels", std::move(kernels)},
          {"gpus", std::move(gpus)}};
}

ordered_json code_listing_json(const CodeListing& listing) {
  auto lines = ordered_json::array();
  for (const auto& line : listing.lines) {
    auto frames = ordered_json::array();
    for (const auto& frame : line.frames) frames.push_back({{"file", frame.file}, {"line", json_or_null(frame.line)}});
    const bool has_offset = listing.kind == CodeKind::sass && !line.offsets.empty();
    lines.push_back({{"offset", has_offset ? ordered_json(fmt::format("{:#x}", line.offsets[0])) : nullptr},
                     {"text", line.text},
                     {"frames", std::move(frames)}});
  }
  return {{"schema", 1},
          {"name", listing.name},
          {"mangled", listing.mangled},
          {"architecture", to_string(listing.architecture, listing.kind)},
          {"code", name_of(listing.kind)},
          {"lines", std::move(lines)}};
}

}  // namespace warpsight
