#pragma once

// Notices from outside, for a few milliseconds of work, whether a process's GPU work moves.
//
// Each launch ends with the GPU writing to a semaphore in host memory, which the driver maps from /dev/nvidiactl. So
// those pages change while launches finish, however they were queued, and stand still during one long launch. That is
// no documented behaviour: it only says when a look with cuda-gdb is worth its cost, and never ends a job.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight {

// For each process that uses a GPU: a checksum of those pages, or nothing if we may not read them.
using Pulses = std::map<int, std::optional<std::string>>;

Pulses take_pulses(Machine& machine, const std::vector<int>& processes);

// False only if nvidia-smi shows that the GPUs of this process are idle.
bool gpu_may_be_busy(Machine& machine, int process);

struct PageRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// From lines of the form "/proc/PID/maps:MAPPING".
std::map<int, std::vector<PageRange>> semaphore_pages(std::string_view maps);
// From --query-gpu=uuid,utilization.gpu and --query-compute-apps=pid,gpu_uuid.
bool shows_busy_gpu(std::string_view gpus, std::string_view users, int process);

}  // namespace warpsight
