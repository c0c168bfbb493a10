#pragma once

// Lets an attached process run in short bursts, to see whether its GPU work moves, and what is queued behind it.

#include <functional>
#include <optional>
#include <vector>

#include "debugger/unattended/attached_process.hpp"

namespace warpsight {

struct GpuSample {
  // Empty if no kernel is running. Of a collective's kernel it tells only the launch, and whether that stayed.
  std::optional<Report> report;
  bool is_advancing = false;
};

// Returns with the process stopped: after `window` of running, or sooner if it advances or faults, or if `abandoned`
// says so. Fails if the process ends.
GpuSample sample_gpu(AttachedProcess& process, Duration window, const std::function<bool()>& abandoned);

// `report` is the diagnosis of a process that has a kernel on the GPU.
RunningKernel running_kernel(const Report& report, Sources& sources);

// The work that the process's streams still hold. `running` is the diagnosis of its kernel, or null if it has none.
std::vector<QueuedWork> queued_work(const history::History& history, const Report* running);

}  // namespace warpsight
