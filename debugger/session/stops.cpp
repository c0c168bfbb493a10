// What a *stopped record means, and where the user should be looking.

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/diagnosis/other_warps.hpp"
#include "debugger/session/core.hpp"
#include "debugger/session/dialect.hpp"
#include "debugger/session/launch_site.hpp"
#include "debugger/session/live_snapshot.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight {
namespace {

constexpr int samples_to_confirm = 3;
constexpr std::string_view exception_prefix = "CUDA_EXCEPTION_";

StopCause cause_of(const mi::Record& record) {
  StopCause cause{.focus = dialect::gpu_focus(record["CudaFocus"]), .error_pc = record["pc"].number()};
  const auto signal = record["signal-name"].text();
  if (signal.starts_with(exception_prefix)) cause.exception = parse_unsigned(signal.substr(exception_prefix.size()));
  cause.broken = !cause.exception && (signal.empty() || signal == "SIGTRAP");
  return cause;
}

StopKind kind_of(const mi::Record& record, const StopCause& cause) {
  const auto reason = record["reason"].text();
  const auto signal = record["signal-name"].text();
  if (reason == "breakpoint-hit") return record["bkptno"] ? StopKind::breakpoint : StopKind::launch;
  if (contains(reason, "watchpoint")) return StopKind::watchpoint;
  if (reason != "signal-received") return record["bkptno"] ? StopKind::breakpoint : StopKind::step;
  if (cause.exception)
    return cause.exception == dialect::exception_code("Warp Assert") ? StopKind::assertion : StopKind::fault;
  if (signal == "SIGTRAP" && cause.focus) return StopKind::trap;
  if (signal == "SIGINT" || signal == "0") return StopKind::interrupt;
  return signal == "CUDA API ERROR" ? StopKind::api_error : StopKind::signal;
}

std::string detail_of(const mi::Record& record, StopKind kind) {
  if (kind == StopKind::api_error) return record["signal-meaning"].string();
  if (kind == StopKind::signal || kind == StopKind::fault) {
    return fmt::format("{}, {}", record["signal-name"].text(), record["signal-meaning"].text());
  }
  if (record["return-value"]) {
    return fmt::format("Value returned is {} = {}", record["gdb-result-var"].text(), record["return-value"].text());
  }
  if (kind != StopKind::watchpoint) return {};
  const auto value = record["value"];
  if (!value) return "Its expression has gone out of scope, so it is deleted.";
  if (!value["old"]) return fmt::format("Value = {}", value.first().text());
  return fmt::format("Old value = {}\nNew value = {}", value["old"].text(), value["new"].text());
}

std::optional<int> breakpoint_of(const mi::Record& record) {
  for (const auto number : {record["bkptno"], record["wpnum"], record["wpt"]["number"], record["hw-rwpt"]["number"],
                            record["hw-awpt"]["number"]}) {
    if (number) return dialect::id_of<int>(number);
  }
  return std::nullopt;
}

bool is_failure(StopKind kind) {
  return kind == StopKind::trap || kind == StopKind::assertion || kind == StopKind::fault;
}

}  // namespace

std::optional<Stop> Session::Core::interpret(const mi::Record& record) {
  const bool was_on_gpu = cause.focus.has_value();
  cause = cause_of(record);
  Stop stop{
      .kind = kind_of(record, cause), .place = dialect::frame(record["frame"]), .breakpoint = breakpoint_of(record)};
  stop.detail = detail_of(record, stop.kind);
  if (stop.kind == StopKind::step && was_on_gpu && !cause.focus && stop.place.file.empty()) {
    stop.detail = "No warp is left to step: the kernel has finished.";
  }
  if (cause.focus) {
    context = {*cause.focus};
  } else {
    context = record["thread-id"] ? Context{HostFocus{dialect::id_of<int>(record["thread-id"])}} : read_context();
  }
  stop.focus = context.focus;

  // gdb deletes a temporary breakpoint at once, but says so only with its next answer.
  if (record["disp"].text() == "del" && stop.breakpoint) breakpoints.erase(*stop.breakpoint);

  if (stop.kind == StopKind::breakpoint || stop.kind == StopKind::launch) {
    if (!claim_hit(stop)) {
      if (runs_freely && !interrupted) {
        resume_silently();
        return std::nullopt;
      }
      stop.kind = interrupted ? StopKind::interrupt : StopKind::step;
      stop.breakpoint.reset();
    }
    return stop;
  }

  // While attaching there is no target yet, and whether a report is wanted is for the caller to say.
  const bool interrupts_gpu =
      stop.kind == StopKind::interrupt && cause.focus && !std::holds_alternative<NoTarget>(target);
  try {
    if (interrupts_gpu && runs_freely) {
      if (!progress) progress.emplace();
      const auto finding = progress->observe(*session.snapshot(), disassembler);
      if (finding.progress != Progress::advancing && finding.samples < samples_to_confirm) {
        resume_for_sample();
        return std::nullopt;
      }
    }
    if (interrupts_gpu || is_failure(stop.kind)) attach_report(stop, diagnose_now());
  } catch (const Error& error) {
    if (!backend_is_dead) emit(Notice{fmt::format("This stop could not be explained: {}", error.what()), true});
  }
  if (stop.kind != StopKind::step && stop.kind != StopKind::watchpoint && !stop.report) {
    if (stop.kind == StopKind::api_error || is_failure(stop.kind)) select_user_frame();
    if (context.frame > 0) stop.place = stack_of(session, context.focus, context.frame + 1).back();
  }
  return stop;
}

std::shared_ptr<Report> Session::Core::diagnose_now() {
  const DiagnoseOptions how{.progress = progress ? progress->finding() : ProgressFinding{}};
  auto report = std::make_shared<Report>(diagnose(*session.snapshot(), disassembler, sources, how));
  if ((report->kind == ReportKind::trap || report->kind == ReportKind::assertion) && report->culprit &&
      report->culprit->warp) {
    std::ranges::move(describe_other_warps(*session.snapshot(), disassembler, *report->culprit->warp),
                      std::back_inserter(report->evidence));
  }
  if (const auto* dump = std::get_if<DumpTarget>(&target)) {
    report->source = dump->path;
  } else if (report->grid && launches_block) {
    report->launch_site = find_launch_site(session);
  } else if (cause.exception && std::holds_alternative<ProgramTarget>(target)) {
    report->next_steps.emplace_back(
        "Who launched it: 'launcher -rerun' runs the program again with blocking launches.");
  }
  return report;
}

void Session::Core::attach_report(Stop& stop, std::shared_ptr<const Report> report) {
  const auto gpu = session.snapshot();
  const auto* frames = &report->frames;
  if (report->hang && !report->hang->groups.empty()) frames = &report->hang->groups.front().frames;
  if (const auto* leading = leading_frame(*frames)) stop.place = *leading;
  if (const auto shown = thread_to_show(*report); shown && report->kind != ReportKind::breakpoint) {
    const auto* warp = gpu->warp_at(shown->slot);
    if (warp != nullptr && warp->valid.has(shown->lane)) context = {focus_of(*warp, shown->lane)};
  }
  select_user_frame();
  stop.focus = context.focus;
  if (is_failure(stop.kind)) {
    const auto where = place(stop.place);
    stop.detail = fmt::format("{}: {}{}", report->title, report->verdict, where.empty() ? "" : ", at " + where);
  }
  stop.report = std::move(report);
}

std::shared_ptr<Snapshot> Session::snapshot() {
  core_->require_stopped();
  if (core_->dump_snapshot) return core_->dump_snapshot;
  if (!core_->snapshot) core_->snapshot = make_live_snapshot(*this);
  return core_->snapshot;
}

std::shared_ptr<const Report> Session::explain() {
  auto& core = *core_;
  core.require_stopped();
  // A process that was attached to has been looked at only once.
  if (stop() != nullptr && stop()->kind == StopKind::opened && has_process() && !snapshot()->warps().empty() &&
      snapshot()->faults().empty()) {
    core.progress.emplace().observe(*snapshot(), core.disassembler);
    core.runs_freely = true;
    const auto stops_before = core.settled_count;
    core.resume_for_sample();
    core.await_stop_after(stops_before);
    core.require_stopped();
  }
  return stop() != nullptr && stop()->report ? stop()->report : core.diagnose_now();
}

}  // namespace warpsight
