#pragma once

// Notices whether the GPU work of a process moves, where the library is not there to count its calls.
//
// Each launch ends with the GPU writing to a semaphore in host memory, which the driver maps from /dev/nvidiactl. So
// those pages change while launches finish, and stand still during one long launch. That is no documented behaviour: it
// only says when an inspection is worth its cost, and never ends a job.

#include <vector>

#include "debugger/machine/machine.hpp"
#include "debugger/unattended/stall_timer.hpp"

namespace warpsight {

// For each of the processes that uses a GPU: a checksum of those pages, or nothing if we may not read them.
Heartbeats semaphore_checksums(Machine& machine, const std::vector<int>& processes);

}  // namespace warpsight
