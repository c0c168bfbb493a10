#pragma once

#include <string>
#include <vector>

#include "debugger/model/snapshot.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight {

// Sentences on what the rest of a trapped warp's block is doing: "Warps 1..3 of its block wait at the barrier at
// a.cu:75."
std::vector<std::string> describe_other_warps(Snapshot& snapshot, sass::Disassembler& disassembler, WarpSlot trapped);

}  // namespace warpsight
