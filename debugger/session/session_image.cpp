#include "debugger/session/session_image.hpp"

#include "base/error.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/session/core.hpp"
#include "debugger/session/launch_site.hpp"

namespace warpsight {
namespace {

std::shared_ptr<const Report> report_again(Session& session, const SessionImage& image) {
  try {
    auto report = diagnose(*session.snapshot(), session.disassembler(), session.sources(), {image.progress});
    if (report.kind != image.report_kind)
      fail("it was '{}', but now seems '{}'.", name_of(*image.report_kind), name_of(report.kind));
    if (const auto* const dump = std::get_if<DumpTarget>(&image.target)) report.source = dump->path;
    if (image.knows_launch_site) report.launch_site = find_launch_site(session);
    return std::make_shared<const Report>(std::move(report));
  } catch (const Error& error) {
    session.core().emit(Notice{fmt::format("This stop's diagnosis can't be made again: {}", error.what()), true});
    return nullptr;
  }
}

}  // namespace

SessionImage image_of(Session& session) {
  const auto& cause = session.core().cause;
  SessionImage image{session.target(),
                     session.state(),
                     session.context(),
                     session.breakpoints(),
                     cause.focus ? Focus(*cause.focus) : NoFocus{},
                     cause.exception,
                     cause.error_pc,
                     cause.broken};
  if (const auto* const stop = session.stop(); stop != nullptr && stop->report) {
    image.report_kind = stop->report->kind;
    image.knows_launch_site = stop->report->launch_site.has_value();
    if (stop->report->hang) image.progress = stop->report->hang->progress;
  }
  return image;
}

void restore(Session& session, const SessionImage& image, std::string_view output) {
  auto& core = session.core();
  core.gdb();  // While there is no target, which a new backend would be told to load.
  core.advance_epoch();
  core.set_state(Running{});
  if (!output.empty()) core.emit(ProgramOutput{output});

  auto state = image.state;
  auto* const stopped = std::get_if<Stopped>(&state);
  const auto* const thread = std::get_if<GpuFocus>(&image.stopping_thread);
  core.target = image.target;
  core.process_exists = stopped != nullptr;
  core.breakpoints.replace_all(image.breakpoints);
  core.cause = {thread != nullptr ? std::optional(*thread) : std::nullopt, image.exception, image.error_pc,
                image.broken};
  core.context = image.context;
  core.sources.forget();
  core.advance_epoch();
  if (stopped != nullptr && image.report_kind) stopped->stop.report = report_again(session, image);
  core.set_state(std::move(state));
}

}  // namespace warpsight
