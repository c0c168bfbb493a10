#pragma once

// Why an address was bad. A cause is stated only where the evidence shows it, and then replaces the general advice.

#include "debugger/diagnosis/faults/blame.hpp"
#include "debugger/diagnosis/faults/stopped_warp.hpp"

namespace warpsight::faults {

// For a report that report_bad_access has filled in. Adds the causes, the index and the address's parts.
void add_causes(Report& report, const StoppedWarp& stopped, const Fault& fault, const Blame& blame);

// Whether there is proof that nothing is mapped there.
bool is_unmapped(const StoppedWarp& stopped, Address address);

// The first cause's remedy takes the place of the next steps.
void add_cause(Report& report, CauseId id, std::string text, std::string remedy);

// Adds the cause if `pointer`, which `name` describes, is into the host's own memory.
bool add_host_pointer(Report& report, const StoppedWarp& stopped, const std::string& name, Address pointer);

}  // namespace warpsight::faults
