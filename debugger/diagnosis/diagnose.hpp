#pragma once

#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight {

namespace sass {
class Disassembler;
}

struct DiagnoseOptions {
  // From a ProgressWatch. A kernel that is advancing is reported as "running", not as "hang".
  ProgressFinding progress;
};

// The exception, trap, assert or breakpoint that stopped the GPU; else where every thread waits. With no thread on the
// GPU the report's kind is "idle".
Report diagnose(Snapshot& snapshot, sass::Disassembler& disassembler, Sources& sources,
                const DiagnoseOptions& options = {});

// The text of leading_frame(frames).
std::optional<std::string> leading_source_line(const std::vector<Frame>& frames, Sources& sources);

}  // namespace warpsight
