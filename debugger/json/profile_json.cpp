#include "debugger/json/profile_json.hpp"

#include <cmath>

#include "debugger/json/json_document.hpp"

namespace warpsight {
namespace {

using nlohmann::ordered_json;

// Counts stay whole numbers.
ordered_json figure_json(std::optional<double> value) {
  if (value && *value == std::floor(*value) && std::abs(*value) < 9e15) return std::llround(*value);
  return json_or_null(value);
}

ordered_json profiled_kernel_json(const KernelProfile& kernel, const std::vector<MetricRequest>& asked) {
  const auto figure = [&](std::string_view name) { return figure_json(kernel.value(name)); };
  const auto cache = [&](std::string_view hits, std::string_view misses, GpuCache level) {
    return ordered_json{
        {"hits", figure(hits)}, {"misses", figure(misses)}, {"hit_percent", json_or_null(kernel.hit_percent(level))}};
  };
  auto metrics = ordered_json::object();
  for (const auto& each : kernel.measurements) {
    const ordered_json entry{{"value", figure_json(each.value)}, {"unit", each.unit}};
    metrics[each.metric] = entry;
    for (const auto& request : asked) {
      if (request.ncu == each.metric) metrics[request.asked] = entry;
    }
  }
  return {{"name", kernel.name},
          {"launches", kernel.launches},
          {"time_ns", figure(metric::time)},
          {"ipc", figure(metric::ipc)},
          {"occupancy_percent", figure(metric::occupancy)},
          {"l1", cache(metric::l1_hits, metric::l1_misses, GpuCache::l1)},
          {"l2", cache(metric::l2_hits, metric::l2_misses, GpuCache::l2)},
          {"dram_read_bytes", figure(metric::dram_read)},
          {"dram_written_bytes", figure(metric::dram_written)},
          {"sectors_per_request", figure_json(kernel.sectors_per_request())},
          {"metrics", std::move(metrics)}};
}

ordered_json cache_counts_json(const CacheCounts& counts) {
  return {{"hits", json_or_null(counts.hits())},
          {"misses", json_or_null(counts.misses)},
          {"hit_percent", json_or_null(counts.hit_percent())}};
}

}  // namespace

ordered_json gpu_profile_json(const GpuProfile& profile) {
  auto kernels = ordered_json::array();
  for (const auto& kernel : profile.kernels) kernels.push_back(profiled_kernel_json(kernel, profile.asked));
  return {{"schema", 1},
          {"source", "ncu"},
          {"exit_code", profile.status.shell_code()},
          {"kernels", std::move(kernels)},
          {"errors", profile.problems}};
}

ordered_json host_profile_json(const HostProfile& profile) {
  auto functions = ordered_json::array();
  for (const auto& function : profile.functions) {
    functions.push_back({{"name", function.name},
                         {"l1", cache_counts_json(function.first_level)},
                         {"last_level", cache_counts_json(function.last_level)}});
  }
  return {{"schema", 1},
          {"source", profile.source == HostProfile::Source::perf ? "perf" : "cachegrind"},
          {"exit_code", profile.status.shell_code()},
          {"functions", std::move(functions)}};
}

}  // namespace warpsight
