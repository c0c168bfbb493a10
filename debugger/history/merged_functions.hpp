#pragma once

#include <vector>

#include "debugger/machine/sources.hpp"
#include "debugger/model/frame.hpp"

namespace warpsight::history {

// An optimiser merges functions whose code is the same, and the debug information then names one for all of them. Where
// the calling line shows that, the frame gets the name on that line, and loses its own line. `chain` is one call with
// those that it was inlined into, innermost first.
void correct_merged_functions(std::vector<Frame>& chain, Sources& sources);

}  // namespace warpsight::history
