#pragma once

#include "debugger/model/report.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight {

// Groups every resident thread by where it waits, and says who waits for whom.
Report diagnose_hang(Snapshot& snapshot, sass::Disassembler& disassembler, const ProgressFinding& progress);

}  // namespace warpsight
