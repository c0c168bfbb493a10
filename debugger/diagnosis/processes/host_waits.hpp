#pragma once

// Hangs in which the host has a part: a stream that waits for a callback, or a kernel that waits for one that can't
// start.

#include <vector>

#include "debugger/model/report.hpp"

namespace warpsight::processes {

// For the report of a kernel that doesn't end: where the host's threads are, and which launch it keeps from starting.
void add_host_waits(Report& report, const JobProcess& process, const std::vector<JobProcess>& job);

// For a process with no kernel on the GPU. `job` holds the processes that might end its wait.
Report diagnose_idle_gpu(const JobProcess& process, const std::vector<JobProcess>& job);

}  // namespace warpsight::processes
