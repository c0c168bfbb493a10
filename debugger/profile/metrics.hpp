#pragma once

// ncu's names for what we measure, and for what nvprof measured.

#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

namespace metric {
constexpr std::string_view time = "gpu__time_duration.sum";
constexpr std::string_view ipc = "sm__inst_executed.avg.per_cycle_active";
constexpr std::string_view occupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr std::string_view l1_hit_rate = "l1tex__t_sector_hit_rate.pct";
constexpr std::string_view l1_hits = "l1tex__t_sectors_lookup_hit.sum";
constexpr std::string_view l1_misses = "l1tex__t_sectors_lookup_miss.sum";
constexpr std::string_view l2_hit_rate = "lts__t_sector_hit_rate.pct";
constexpr std::string_view l2_hits = "lts__t_sectors_lookup_hit.sum";
constexpr std::string_view l2_misses = "lts__t_sectors_lookup_miss.sum";
constexpr std::string_view dram_read = "dram__bytes_read.sum";
constexpr std::string_view dram_written = "dram__bytes_write.sum";
constexpr std::string_view load_sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr std::string_view load_requests = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
constexpr std::string_view store_sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum";
constexpr std::string_view store_requests = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum";
}  // namespace metric

// All of the names above.
std::vector<std::string> standard_metrics();

// Some Blackwell GPUs, such as the RTX 5090, have dram__bytes_op_read for dram__bytes_read, and likewise for writes
// and sectors. For such a name this gives a pattern, from which ncu picks what the GPU has. Others stay as they are.
std::string metric_for_any_gpu(std::string_view name);
std::string usual_metric_name(std::string_view name);

struct MetricRequest {
  std::string asked;  // "ipc"
  std::string ncu;    // "sm__inst_executed.avg.per_cycle_active"
};

// Each list holds names between commas: ncu's, nvprof's, or "all" for all of nvprof's. Fails on any other.
std::vector<MetricRequest> resolve_metrics(const std::vector<std::string>& lists);

}  // namespace warpsight
