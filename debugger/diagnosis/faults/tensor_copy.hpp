#pragma once

// A bulk tensor copy names no address. It takes a tensor map and coordinates, in uniform registers.

#include "debugger/diagnosis/faults/stopped_warp.hpp"

namespace warpsight::faults {

// The instruction at the fault's PC must be a tensor copy. The verdict is left with no subject.
void report_tensor_copy(Report& report, const StoppedWarp& stopped, const Fault& fault);

}  // namespace warpsight::faults
