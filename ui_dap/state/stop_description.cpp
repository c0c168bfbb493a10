#include "ui_dap/state/stop_description.hpp"

#include <algorithm>

#include "debugger/model/report.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight::dap {

StopDescription describe_stop(const Stop& stop) {
  if (const auto* const report = stop.report.get()) {
    if (report->kind == ReportKind::breakpoint && stop.kind != StopKind::trap) return {"breakpoint"};
    if (report->kind != ReportKind::running && report->kind != ReportKind::idle) {
      auto text = report_text(*report);
      // The first line is the summary, which an editor shows above the details.
      text.erase(text.begin(), std::find_if(text.begin() + 1, text.end(),
                                            [](const Line& line) { return !plain_text(line).empty(); }));
      return {"exception", report->title, std::string(name_of(report->kind)),
              report->verdict.empty() ? report->title : report->title + ": " + report->verdict, render(text, false)};
    }
  }
  switch (stop.kind) {
    case StopKind::breakpoint: return {"breakpoint"};
    case StopKind::launch: return {"breakpoint", "Paused at a kernel's launch"};
    case StopKind::watchpoint: return {"data breakpoint"};
    case StopKind::step: return {"step"};
    case StopKind::interrupt:
    case StopKind::opened: return {"pause"};
    default: break;
  }
  const std::string kind(name_of(stop.kind));
  const auto summary = stop.detail.empty() ? kind : stop.detail;
  return {"exception", summary, kind, summary};
}

StopDescription describe_stop(const Stop& stop, const Focus& shown) {
  return shown == stop.focus ? describe_stop(stop) : StopDescription{"pause"};
}

}  // namespace warpsight::dap
