#pragma once

// Stops that the program asked for, and those that aren't about an address.

#include "debugger/diagnosis/faults/exceptions.hpp"
#include "debugger/diagnosis/faults/stopped_warp.hpp"

namespace warpsight::faults {

// The lanes of a broken warp that have just run a BPT.TRAP. None if it is at a breakpoint.
LaneMask trapped_lanes(const StoppedWarp& stopped);

void report_trap(Report& report, const StoppedWarp& stopped, LaneMask lanes);
void report_breakpoint(Report& report, const StoppedWarp& stopped);
void report_assert(Report& report, const StoppedWarp& stopped, const Fault& fault);
// For any exception, with what the hardware alone says.
void report_exception(Report& report, const StoppedWarp& stopped, const Fault& fault);
// For a report whose place and culprit are filled in.
void add_stack_evidence(Report& report, const StoppedWarp& stopped);

}  // namespace warpsight::faults
