#include "debugger/diagnosis/diagnose.hpp"

#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "debugger/diagnosis/faults/fault.hpp"
#include "debugger/diagnosis/hangs/hang.hpp"
#include "debugger/diagnosis/other_warps.hpp"
#include "debugger/diagnosis/parameter_names.hpp"
#include "debugger/diagnosis/wording/advice.hpp"

namespace warpsight {
namespace {

// Every role of a pipeline waits on the same line of one helper. The line that called it says what for.
std::optional<std::string> call_site_note(const std::vector<Frame>& frames, Sources& sources) {
  const Frame* const leading = leading_frame(frames);
  if (leading == nullptr || leading == &frames.back() || !is_user_code(leading[1]) ||
      place(leading[1]) == place(*leading)) {
    return std::nullopt;
  }
  const auto line = sources.line(leading[1].file, *leading[1].line);
  return line ? std::optional(place(leading[1]) + " is: " + std::string(trim(*line))) : std::nullopt;
}

}  // namespace

std::optional<std::string> leading_source_line(const std::vector<Frame>& frames, Sources& sources) {
  const Frame* const frame = leading_frame(frames);
  return frame != nullptr && !place(*frame).empty() ? sources.line(frame->file, *frame->line) : std::nullopt;
}

Report diagnose(Snapshot& snapshot, sass::Disassembler& disassembler, Sources& sources,
                const DiagnoseOptions& options) {
  auto fault = diagnose_fault(snapshot, disassembler);
  auto report = fault ? std::move(*fault) : diagnose_hang(snapshot, disassembler, options.progress);
  const bool is_deliberate = report.kind == ReportKind::trap || report.kind == ReportKind::assertion;
  if (is_deliberate && report.culprit && report.culprit->warp)
    std::ranges::move(describe_other_warps(snapshot, disassembler, *report.culprit->warp),
                      std::back_inserter(report.evidence));
  name_parameters(report, snapshot, disassembler, sources);
  fit_next_steps(report);
  if (snapshot.is_partial()) {
    report.missing.insert(report.missing.begin(),
                          "The dump is truncated, so this covers only the blocks that were written before it ends.");
  }
  report.source_line = leading_source_line(report.frames, sources);
  if (report.hang) {
    for (auto& group : report.hang->groups) {
      group.source_line = leading_source_line(group.frames, sources);
      if (auto note = call_site_note(group.frames, sources)) group.notes.insert(group.notes.begin(), std::move(*note));
    }
  }
  return report;
}

}  // namespace warpsight
