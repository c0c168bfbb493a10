#include "debugger/session/stop_reports.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/evidence/saved_process.hpp"
#include "debugger/session/launch_site.hpp"
#include "debugger/session/session_image.hpp"

namespace warpsight {

bool is_failure(StopKind kind) {
  return kind == StopKind::trap || kind == StopKind::assertion || kind == StopKind::fault;
}

std::shared_ptr<Report> diagnose_stop(Session& session, const StopCause& cause, const ProgressFinding& progress,
                                      LaunchMode launches) {
  const auto gpu = session.snapshot();
  auto* const file = session.dump_read_directly();
  auto report =
      std::make_shared<Report>(file != nullptr ? diagnose_saved(*file, session.disassembler(), session.sources()).report
                                               : diagnose_with_history(*gpu, session.history().get(), progress,
                                                                       session.disassembler(), session.sources()));
  if (const auto* dump = std::get_if<DumpTarget>(&session.target())) {
    report->source = dump->path;
  } else if (report->launch_site) {
    return report;
  } else if (report->grid && launches == LaunchMode::blocking) {
    report->launch_site = find_launch_site(session);
  } else if (cause.exception && std::holds_alternative<ProgramTarget>(session.target())) {
    report->next_steps.emplace_back(
        "Who launched it: 'launcher -rerun' runs the program again with blocking launches.");
  }
  return report;
}

void add_report(Stop& stop, std::shared_ptr<const Report> report, GpuState& gpu, FocusControl& focus) {
  const auto snapshot = gpu.snapshot();
  const auto* frames = &report->frames;
  if (report->hang && !report->hang->groups.empty()) frames = &report->hang->groups.front().frames;
  if (const auto* leading = leading_frame(*frames)) stop.place = *leading;
  if (const auto shown = thread_to_show(*report); shown && report->kind != ReportKind::breakpoint) {
    const auto* warp = snapshot->warp_at(shown->slot);
    if (warp != nullptr && warp->valid.has(shown->lane)) focus.assume({gpu.thread_at(*warp, shown->lane)});
  }
  focus.assume_user_frame();
  stop.focus = focus.context().focus;
  if (is_failure(stop.kind)) {
    const auto where = place(stop.place);
    stop.detail = fmt::format("{}: {}{}", report->title, report->verdict, where.empty() ? "" : ", at " + where);
  }
  stop.report = std::move(report);
}

std::shared_ptr<const Report> diagnose_again(Session& session, const SessionImage& image) {
  try {
    auto report = diagnose(*session.snapshot(), session.disassembler(), session.sources(), {image.progress});
    if (report.kind != image.report_kind)
      fail("it was '{}', but now seems '{}'.", name_of(*image.report_kind), name_of(report.kind));
    if (const auto* const dump = std::get_if<DumpTarget>(&image.target)) report.source = dump->path;
    if (image.knows_launch_site) report.launch_site = find_launch_site(session);
    return std::make_shared<const Report>(std::move(report));
  } catch (const Error& error) {
    session.tell({fmt::format("This stop's diagnosis can't be made again: {}", error.what()), true});
    return nullptr;
  }
}

}  // namespace warpsight
