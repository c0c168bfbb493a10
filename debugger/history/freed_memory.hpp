#pragma once

// The three ways in which a kernel meets memory that was freed. Each adds the cause only if the history shows it.

#include "debugger/history/launch_memory.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::history {

// The report's allocation is `entry`, and its memory at `address` had gone back to the driver.
void add_unmapped(Report& report, const LaunchMemory& memory, const agent::Allocation& entry, Address address);

// The kernel loaded from a block that had gone back to its pool before the launch.
void add_stale_read(Report& report, const LaunchMemory& memory, Address address);

// The memory was freed after the launch, and given to work on another stream that does not wait for the kernel.
// Returns whether it was.
bool add_reuse(Report& report, const LaunchMemory& memory, Address address);

}  // namespace warpsight::history
