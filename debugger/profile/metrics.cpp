#include "debugger/profile/metrics.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

using Successor = std::pair<std::string_view, std::string_view>;

constexpr auto nvprof_successors = std::to_array<Successor>({
    {"achieved_occupancy", metric::occupancy},
    {"branch_efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"},
    {"dram_read_bytes", metric::dram_read},
    {"dram_read_throughput", "dram__bytes_read.sum.per_second"},
    {"dram_read_transactions", "dram__sectors_read.sum"},
    {"dram_utilization", "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"dram_write_bytes", metric::dram_written},
    {"dram_write_throughput", "dram__bytes_write.sum.per_second"},
    {"dram_write_transactions", "dram__sectors_write.sum"},
    {"eligible_warps_per_cycle", "smsp__warps_eligible.sum.per_cycle_active"},
    {"flop_count_dp_add", "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum"},
    {"flop_count_dp_fma", "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum"},
    {"flop_count_dp_mul", "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum"},
    {"flop_count_sp_add", "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum"},
    {"flop_count_sp_fma", "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"},
    {"flop_count_sp_mul", "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum"},
    {"gld_efficiency", "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"},
    {"gld_throughput", "l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second"},
    {"gld_transactions", metric::load_sectors},
    {"gld_transactions_per_request", "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio"},
    {"global_hit_rate", "l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate.pct"},
    {"global_load_requests", metric::load_requests},
    {"global_store_requests", metric::store_requests},
    {"gst_efficiency", "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct"},
    {"gst_throughput", "l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum.per_second"},
    {"gst_transactions", metric::store_sectors},
    {"gst_transactions_per_request", "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_st.ratio"},
    {"inst_executed", "smsp__inst_executed.sum"},
    {"inst_issued", "smsp__inst_issued.sum"},
    {"inst_per_warp", "smsp__average_inst_executed_per_warp.ratio"},
    {"ipc", metric::ipc},
    {"issue_slot_utilization", "smsp__issue_active.avg.pct_of_peak_sustained_active"},
    {"issued_ipc", "sm__inst_issued.avg.per_cycle_active"},
    {"l1_cache_global_hit_rate", "l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate.pct"},
    {"l2_read_throughput", "lts__t_sectors_op_read.sum.per_second"},
    {"l2_read_transactions", "lts__t_sectors_op_read.sum"},
    {"l2_tex_hit_rate", metric::l2_hit_rate},
    {"l2_tex_read_hit_rate", "lts__t_sector_op_read_hit_rate.pct"},
    {"l2_tex_write_hit_rate", "lts__t_sector_op_write_hit_rate.pct"},
    {"l2_write_throughput", "lts__t_sectors_op_write.sum.per_second"},
    {"l2_write_transactions", "lts__t_sectors_op_write.sum"},
    {"local_load_transactions", "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"},
    {"local_store_transactions", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"},
    {"shared_ld_bank_conflict", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"},
    {"shared_load_transactions", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"},
    {"shared_st_bank_conflict", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"},
    {"shared_store_transactions", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum"},
    {"sm_efficiency", "smsp__cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"stall_memory_dependency", "smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct"},
    {"stall_not_selected", "smsp__warp_issue_stalled_not_selected_per_warp_active.pct"},
    {"stall_sync", "smsp__warp_issue_stalled_barrier_per_warp_active.pct"},
    {"tex_cache_hit_rate", metric::l1_hit_rate},
    {"warp_execution_efficiency", "smsp__thread_inst_executed_per_inst_executed.pct"},
});

// The length of "dram__bytes_" or the like, if `name` goes on with `infix` and then "read." or "write.".
std::optional<std::size_t> dram_counter_length(std::string_view name, std::string_view infix) {
  for (const std::string_view counter : {"dram__bytes_", "dram__sectors_"}) {
    for (const std::string_view direction : {"read.", "write."}) {
      if (name.starts_with(fmt::format("{}{}{}", counter, infix, direction))) return counter.size();
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_metric(std::string_view name) {
  std::vector<std::string> known;
  known.reserve(nvprof_successors.size());
  for (const auto& [old, successor] : nvprof_successors) known.emplace_back(old);
  const auto meant = closest_word(name, known);
  fail("Unknown metric '{}'.{} Use a name from 'ncu --query-metrics', or one of nvprof's: all, {}.", name,
       meant ? " Did you mean " + *meant + "?" : "", join(known, ", "));
}

}  // namespace

std::vector<std::string> standard_metrics() {
  using namespace metric;
  const std::array names{time,         ipc,          occupancy,     l1_hit_rate,   l1_hits,
                         l1_misses,    l2_hit_rate,  l2_hits,       l2_misses,     dram_read,
                         dram_written, load_sectors, load_requests, store_sectors, store_requests};
  return {names.begin(), names.end()};
}

std::string metric_for_any_gpu(std::string_view name) {
  const auto length = dram_counter_length(name, "");
  return length ? fmt::format("regex:^{}(op_)?{}$", name.substr(0, *length), name.substr(*length)) : std::string(name);
}

std::string usual_metric_name(std::string_view name) {
  constexpr std::string_view infix = "op_";
  const auto length = dram_counter_length(name, infix);
  return length ? std::string(name).erase(*length, infix.size()) : std::string(name);
}

std::vector<MetricRequest> resolve_metrics(const std::vector<std::string>& lists) {
  std::vector<MetricRequest> requests;
  const auto add = [&](std::string_view asked, std::string_view ncu) {
    if (std::ranges::count(requests, asked, &MetricRequest::asked) == 0) {
      requests.push_back({std::string(asked), std::string(ncu)});
    }
  };
  for (const auto& list : lists) {
    for (const auto part : split(list, ',')) {
      const auto name = trim(part);
      const auto* const known = std::ranges::find(nvprof_successors, name, &Successor::first);
      if (name == "all") {
        for (const auto& [old, successor] : nvprof_successors) add(old, successor);
      } else if (known != nvprof_successors.end()) {
        add(name, known->second);
      } else if (contains(name, "__") || contains(name, ":")) {  // "regex:", "group:" and "breakdown:" too.
        add(name, name);
      } else {
        refuse_metric(name);
      }
    }
  }
  return requests;
}

}  // namespace warpsight
