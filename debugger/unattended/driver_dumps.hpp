#pragma once

// The dumps that the driver writes into the job's scratch folder, for a process that was not caught live.

#include <map>
#include <string>

#include "debugger/machine/machine.hpp"
#include "debugger/unattended/job.hpp"

namespace warpsight {

// For CUDA_COREDUMP_FILE.
std::string driver_dump_pattern(const Scratch& scratch);

// Their paths, by process. Some may still be growing.
std::map<int, std::string> list_driver_dumps(Machine& machine, const Scratch& scratch);

// A launcher may exit at its first failure while other ranks are still writing. Each aborts when it is done.
void await_driver_dumps(Machine& machine, const Scratch& scratch, Job& job);

}  // namespace warpsight
