#pragma once

#include "debugger/history/launch_memory.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::history {

// Adds the allocation that the access was meant for, the names of tensors, and memory that was freed too early.
void add_memory_findings(Report& report, const LaunchMemory& memory);

}  // namespace warpsight::history
