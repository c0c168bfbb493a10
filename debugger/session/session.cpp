#include "debugger/session/session.hpp"

#include <algorithm>
#include <climits>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "debugger/dump/remote_dumps.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/session/job_history.hpp"
#include "debugger/session/session_image.hpp"
#include "debugger/session/target_control.hpp"
#include "debugger/targets/expressions.hpp"

namespace warpsight {

// Each part uses only those before it.
struct Session::Parts {
  Parts(Session& session, SessionOptions given)
      : options(std::move(given)),
        sources(options.machine, options.source_mappings),
        disassembler(options.machine, options.read_dumps_directly ? sass::Disassembler::DiskCache::use
                                                                  : sass::Disassembler::DiskCache::bypass),
        link(options.backend ? options.backend : cuda_gdb_on(options.machine),
             {.event = [this](const gdb::Event& event) { dispatch(event); },
              .prepare = [this] { target.prepare_gdb(); }}),
        history(options, link, listeners),
        gpu(link, *options.machine),
        focus(link, gpu, listeners),
        breakpoints(link, gpu, sources, listeners),
        run(session, gpu, focus, breakpoints, listeners, link),
        target(options, sources, link, gpu, breakpoints, run, listeners) {}

  void dispatch(const gdb::Event& event) {
    std::visit(Overloaded{[&](const gdb::Resumed&) {
                            target.on_resumed();
                            breakpoints.on_resumed();
                            run.on_resumed();
                          },
                          [&](const gdb::Halted& halted) { run.on_halted(halted); },
                          [&](const gdb::ProcessStarted& started) {
                            history.on_process_started(started.pid);
                            gpu.reset();
                            run.on_process_started();
                          },
                          [&](const gdb::ProcessEnded& ended) { run.on_ended(ended); },
                          [&](const gdb::ResumeFailed& failed) { run.on_resume_failed(failed.message); },
                          [&](const gdb::Died& died) { run.on_died(died.how); },
                          [&](const gdb::BreakpointChanged& changed) { breakpoints.on_changed(changed.status); },
                          [&](const gdb::BreakpointDeleted& deleted) { breakpoints.on_deleted(deleted.number); },
                          [&](const gdb::ProgramPrinted& printed) { listeners.emit(ProgramOutput{printed.bytes}); },
                          [&](const gdb::LinePrinted& line) {
                            if ((line.warning || breakpoints.any_prints()) && !is_about_library_probe(line.text))
                              listeners.emit(Notice{line.text, line.warning, true});
                          }},
               event);
  }

  // The breakpoints, for a call that changes them.
  BreakpointControl& idle_breakpoints() {
    run.require_not_running();
    return breakpoints;
  }

  // The focus, for a call that moves it.
  FocusControl& stopped_focus() {
    run.require_stopped();
    return focus;
  }

  SessionOptions options;
  Sources sources;
  sass::Disassembler disassembler;
  Listeners listeners;
  gdb::Link link;
  JobHistory history;
  GpuState gpu;
  FocusControl focus;
  BreakpointControl breakpoints;
  RunControl run;
  TargetControl target;
};

Session::Session(SessionOptions options) : parts_(std::make_unique<Parts>(*this, std::move(options))) {}

Session::~Session() {
  parts_->run.cancel_tasks();
  parts_->link.abandon();
}

Subscription Session::subscribe(std::function<void(const SessionEvent&)> listener) {
  return parts_->listeners.add(std::move(listener));
}

void Session::tell(const Notice& notice) { parts_->listeners.emit(notice); }

void Session::tell(StateChanged change) { parts_->listeners.emit(change); }

const Target& Session::target() const { return parts_->target.target(); }
const RunState& Session::state() const { return parts_->run.state(); }
const Stop* Session::stop() const { return parts_->run.stop(); }
const Context& Session::context() const { return parts_->focus.context(); }
const std::vector<Breakpoint>& Session::breakpoints() const { return parts_->breakpoints.all(); }
const std::vector<Breakpoint>& Session::breakpoints_hit() const { return parts_->breakpoints.hit(); }
std::uint64_t Session::epoch() const { return parts_->link.epoch(); }
std::uint64_t Session::moves() const { return parts_->link.moves(); }
bool Session::has_process() const { return parts_->link.has_process(); }
void Session::require_stopped() const { parts_->run.require_stopped(); }

void Session::open(const std::string& path) {
  if (remote::is_dump_on(*machine(), path)) {
    open_dump(path);
  } else {
    open_program(path);
  }
}

void Session::open_program(const std::string& path) { parts_->target.open_program(path); }
void Session::open_dump(const std::string& path) { parts_->target.open_dump(path); }
void Session::attach(int pid) { parts_->target.attach(pid); }
bool Session::waits_at_exception() const { return parts_->target.waits_at_exception(); }
void Session::read_all_symbols() { parts_->link.read_all_symbols(); }
void Session::connect(const std::string& address, const std::string& program) {
  parts_->target.connect(address, program);
}
void Session::set_arguments(const std::string& arguments) { apply_setting("set args " + arguments); }
std::string Session::arguments() const { return parts_->target.arguments(); }

void Session::set_environment(const std::string& name, const std::string& value) {
  apply_setting(fmt::format("set environment {}={}", name, value));
}

std::string Session::apply_setting(const std::string& lines) {
  return parts_->target.apply_setting(Context(context()), lines);
}
void Session::kill() { parts_->run.kill(); }
void Session::detach() { parts_->target.detach(); }
void Session::close() { parts_->target.close(); }

void Session::move(const Context& context, Motion motion, const std::string& argument) {
  if (std::holds_alternative<DumpTarget>(target()))
    fail("A dump can't run: it is one moment of a program that has ended.");
  parts_->run.require_not_running();
  gdb::check_argument(motion, argument);
  if (motion == Motion::run) {
    parts_->target.prepare_to_run();
    parts_->history.prepare_to_run();
  }
  const auto count = motion == Motion::resume ? parse_unsigned(argument) : std::nullopt;
  const bool is_counted =
      count && parts_->breakpoints.ignore_hits_here(static_cast<int>(std::min<std::uint64_t>(*count - 1, INT_MAX)));
  parts_->run.move(context, motion, is_counted ? "" : argument);
  if (const auto* exit = std::get_if<Exited>(&state()); exit != nullptr && exit->code != 0)
    parts_->target.mention_missing_gpu();
}

void Session::interrupt() { parts_->run.interrupt(); }
bool Session::interrupted() const { return parts_->run.interrupted(); }
void Session::begin_command() { parts_->run.forget_interrupt(); }
void Session::wait_for_stop() { parts_->run.wait_for_stop(); }
void Session::send_input(std::string_view bytes) { parts_->link.send_input(bytes); }
bool Session::steps_into_libraries() const { return parts_->run.steps_into_libraries(); }
void Session::set_steps_into_libraries(bool on) { parts_->run.set_steps_into_libraries(on); }
TrapPolicy Session::trap_policy() const { return parts_->run.trap_policy(); }
void Session::set_trap_policy(TrapPolicy policy) { parts_->run.set_trap_policy(policy); }

GpuFocus Session::gpu_focus() const {
  require_stopped();
  if (const auto* gpu = std::get_if<GpuFocus>(&focus())) return *gpu;
  fail("The focus is on the host. Move it with 'cuda block B thread T', or stop in a kernel with 'break launch'.");
}

GpuFocus Session::thread_at(const Warp& warp, LaneId lane) {
  require_stopped();
  return parts_->gpu.thread_at(warp, lane);
}

GpuFocus Session::resolve(const FocusRequest& request) { return parts_->stopped_focus().resolve(request); }
void Session::set_focus(const FocusRequest& request) { parts_->stopped_focus().select(request); }
void Session::set_focus(HostFocus thread) { parts_->stopped_focus().select(thread); }
void Session::select_frame(int level) { parts_->stopped_focus().select_frame(level); }

Breakpoint Session::add_breakpoint(const BreakpointRequest& request) {
  return parts_->idle_breakpoints().add(request, Context(context()));
}

Breakpoint Session::add_gpu_watch(const GpuWatchRequest& request) {
  require_stopped();
  return parts_->run.add_gpu_watch(request);
}

void Session::delete_breakpoint(int number) { parts_->idle_breakpoints().remove(number); }
void Session::enable_breakpoint(int number, bool enabled) { parts_->idle_breakpoints().enable(number, enabled); }

void Session::set_condition(int number, const std::string& condition) {
  parts_->idle_breakpoints().set_condition(number, condition);
}

void Session::set_ignore_count(int number, int count) { parts_->idle_breakpoints().set_ignore_count(number, count); }

void Session::set_commands(int number, std::vector<std::string> lines) {
  parts_->idle_breakpoints().set_commands(number, std::move(lines));
}

std::string Session::query(const Context& context, const std::string& line) {
  return gdb::query(link(), context, line);
}

std::string Session::pass_through(const std::string& lines, Effect effect) {
  return parts_->run.pass_through(lines, effect);
}

std::shared_ptr<Snapshot> Session::snapshot() {
  require_stopped();
  return parts_->gpu.snapshot();
}

Snapshot* Session::dump_read_directly() { return parts_->gpu.dump_read_directly(); }

void Session::run_for(Duration time) { parts_->run.run_for(time); }

std::shared_ptr<const Report> Session::explain() { return parts_->run.explain(); }

std::shared_ptr<const history::History> Session::history() {
  return parts_->history.read(target(), dump_read_directly());
}

std::shared_ptr<const history::History> Session::require_history() {
  auto found = history();
  if (!found) throw Error(parts_->history.absence(target()));
  return found;
}

bool Session::preloads_library() const { return parts_->history.is_preloaded(); }

SessionImage Session::image() const {
  SessionImage image{target(), state(), context(), breakpoints(), parts_->gpu.cause()};
  if (stop() != nullptr && stop()->report) {
    const auto& report = *stop()->report;
    image.report_kind = report.kind;
    image.knows_launch_site = report.launch_site.has_value();
    if (report.hang) image.progress = report.hang->progress;
  }
  return image;
}

void Session::restore(const SessionImage& image, std::string_view output) {
  auto& parts = *parts_;
  parts.link.ensure_started();  // While there is no target, which a new backend would be told to load.
  parts.link.advance_epoch();
  parts.run.set_state(Running{});
  if (!output.empty()) parts.listeners.emit(ProgramOutput{output});

  auto state = image.state;
  auto* const stopped = std::get_if<Stopped>(&state);
  parts.target.assume(image.target, stopped != nullptr);
  parts.breakpoints.assume(image.breakpoints);
  parts.gpu.set_cause(image.cause);
  parts.focus.assume(image.context);
  parts.sources.forget();
  parts.link.advance_epoch();
  if (stopped != nullptr && image.report_kind) stopped->stop.report = diagnose_again(*this, image);
  parts.run.set_state(std::move(state));
}

const SessionOptions& Session::options() const { return parts_->options; }
const std::shared_ptr<Machine>& Session::machine() const { return parts_->options.machine; }
Sources& Session::sources() { return parts_->sources; }
sass::Disassembler& Session::disassembler() { return parts_->disassembler; }
gdb::Link& Session::link() { return parts_->link; }

}  // namespace warpsight
