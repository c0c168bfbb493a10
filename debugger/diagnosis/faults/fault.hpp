#pragma once

#include <optional>

#include "debugger/model/report.hpp"
#include "debugger/model/snapshot.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight {

// Explains an exception, a trap, an assert or a breakpoint. Empty when no warp has stopped for any of these.
std::optional<Report> diagnose_fault(Snapshot& snapshot, sass::Disassembler& disassembler);

}  // namespace warpsight
