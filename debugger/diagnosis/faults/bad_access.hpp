#pragma once

#include "debugger/diagnosis/faults/blame.hpp"
#include "debugger/diagnosis/faults/stopped_warp.hpp"

namespace warpsight::faults {

// Puts a bad access into words: the place, the culprit, the evidence and what is missing.
void report_bad_access(Report& report, const StoppedWarp& stopped, const Fault& fault, const Blame& blame);

// "read 4 bytes of global memory at 0x8023a0004000"
std::string describe_access(const ReportedAccess& access, std::optional<Address> address);

}  // namespace warpsight::faults
