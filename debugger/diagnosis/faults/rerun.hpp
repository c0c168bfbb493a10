#pragma once

#include <map>

#include "debugger/dataflow/warp_facts.hpp"
#include "debugger/sass/function.hpp"

namespace warpsight::faults {

// Runs a lane from the kernel's start, on memory as it is now, until it first comes to `goal`. Gives the address that
// each load used last, by the load's PC. Empty unless every branch on the way is decided and the lane does come there.
std::map<Address, Address> loads_on_the_way_to(dataflow::WarpFacts& warp, LaneId lane,
                                               const std::shared_ptr<const sass::Function>& kernel, Address goal);

}  // namespace warpsight::faults
