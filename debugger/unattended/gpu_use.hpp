#pragma once

// What can be told of a process's use of the GPU without a debugger or the library.

#include <string_view>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight {

std::vector<int> those_with_a_gpu_open(Machine& machine, const std::vector<int>& processes);

// False only if nvidia-smi shows that the GPUs of this process are idle.
bool gpu_may_be_busy(Machine& machine, int process);
// From --query-gpu=uuid,utilization.gpu and --query-compute-apps=pid,gpu_uuid.
bool shows_busy_gpu(std::string_view gpus, std::string_view users, int process);

}  // namespace warpsight
