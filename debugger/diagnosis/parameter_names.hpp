#pragma once

#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight {

// The diagnosis knows parameters by their numbers. This adds the names: "parameter 2" becomes "parameter 2 `rows`".
void name_parameters(Report& report, Snapshot& snapshot, sass::Disassembler& disassembler, Sources& sources);

}  // namespace warpsight
