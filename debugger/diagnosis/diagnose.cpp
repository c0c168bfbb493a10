#include "debugger/diagnosis/diagnose.hpp"

#include "debugger/diagnosis/faults/fault.hpp"
#include "debugger/diagnosis/hangs/hang.hpp"

namespace warpsight {
namespace {

std::optional<std::string> leading_source_line(const std::vector<Frame>& frames, Sources& sources) {
  const Frame* const frame = leading_frame(frames);
  return frame != nullptr && !place(*frame).empty() ? sources.line(frame->file, *frame->line) : std::nullopt;
}

}  // namespace

Report diagnose(Snapshot& snapshot, sass::Disassembler& disassembler, Sources& sources,
                const DiagnoseOptions& options) {
  auto fault = diagnose_fault(snapshot, disassembler);
  auto report = fault ? std::move(*fault) : diagnose_hang(snapshot, disassembler, options.progress);
  report.source_line = leading_source_line(report.frames, sources);
  if (report.hang) {
    for (auto& group : report.hang->groups) group.source_line = leading_source_line(group.frames, sources);
  }
  return report;
}

}  // namespace warpsight
