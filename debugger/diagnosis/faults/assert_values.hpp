#pragma once

#include "debugger/diagnosis/faults/stopped_warp.hpp"

namespace warpsight::faults {

// Says what the condition before the call of __assertfail tested. The call has destroyed the registers, so the values
// are those that follow from the parameters, the thread's index and memory. A bounds check also gives Report::index.
void add_assert_values(Report& report, const StoppedWarp& stopped, LaneId lane, Address call);

}  // namespace warpsight::faults
