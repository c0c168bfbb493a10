// Resuming, and waiting for the stop that the user should see. cuda-gdb may stop many times before that one.

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/machine/gpus.hpp"
#include "debugger/session/core.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

constexpr auto sample_interval = 100ms;
constexpr std::size_t max_traps_kept = 5;

mi::Command command_for(Motion motion, const std::string& argument) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"run", "continue", "next", "step", "next-instruction", "step-instruction", "finish", "until"});
  if (motion == Motion::advance || (motion == Motion::until && !argument.empty())) {
    return mi::Command::console(fmt::format("{} {}", motion == Motion::until ? "until" : "advance", argument));
  }
  const auto name = names.at(static_cast<std::size_t>(motion));
  if (argument.empty()) return mi::Command(fmt::format("-exec-{}", name));
  if (motion == Motion::run || motion == Motion::finish) fail("'{}' takes no argument here.", name);
  const auto count = parse_unsigned(argument);
  if (!count || *count == 0) fail("'{}' is not a count.", argument);
  return motion == Motion::resume ? mi::Command::console(fmt::format("continue {}", *count))
                                  : mi::Command(fmt::format("-exec-{} {}", name, *count));
}

Exited read_exit(const mi::Record& record, Exited exit) {
  if (record["signal-name"]) {
    exit.signal = record["signal-name"].string();
  } else {
    exit.code = static_cast<int>(std::strtol(record["exit-code"].string().c_str(), nullptr, 8));
  }
  return exit;
}

void mention_missing_gpu(Session& session) {
  if (!contains(session.ask({}, mi::Command::console("info files")).get().output, ".nv_fatbin")) return;
  const auto installed = find_gpus(*session.machine());
  if (!installed.gpus.empty()) return;
  session.core().emit(Notice{
      fmt::format("Its kernels can't run: there is no NVIDIA GPU on {}. {} Use --ssh HOST, or see 'warpsight doctor'.",
                  session.machine()->name(), installed.absence),
      true});
}

void note_passed_trap(Exited& ending, const Stop& stop) {
  if (stop.kind != StopKind::trap && stop.kind != StopKind::assertion) return;
  if (++ending.passed_trap_count <= max_traps_kept) ending.passed_traps.push_back(stop);
}

}  // namespace

void Session::Core::on_running() {
  if (executing) return;  // It is said again for each new thread.
  executing = true;
  ++resume_count;
  advance_epoch();
  if (const auto* left = session.stop()) note_passed_trap(ending, *left);
  if (!std::holds_alternative<Running>(state)) set_state(Running{});
}

void Session::Core::on_stopped(const mi::Record& record) {
  executing = false;
  sample_timer.cancel();
  advance_epoch();
  const auto this_resume = ++resume_count;
  if (record["reason"].text().starts_with("exited") || (record.kind() == "error" && !process_exists)) {
    process_exists = false;
    progress.reset();
    set_state(record.kind() == "error" ? RunState(NotStarted{}) : read_exit(record, ending));
    return;
  }
  if (!std::holds_alternative<Running>(state)) set_state(Running{});
  tasks.spawn([this, record, this_resume] {
    std::optional<Stop> stop;
    try {
      stop = interpret(record);
    } catch (const std::exception& error) {
      stop = Stop{.kind = StopKind::signal, .focus = context.focus, .detail = error.what()};
    }
    if (!stop || resume_count != this_resume) return;
    progress.reset();
    const bool trapped = stop->kind == StopKind::trap || stop->kind == StopKind::assertion;
    if (trapped && trap_policy == TrapPolicy::log && runs_freely && !interrupted) {
      emit(Notice{stop->detail, true});
      note_passed_trap(ending, *stop);
      resume_silently();
    } else if (trapped && trap_policy == TrapPolicy::fail && !std::holds_alternative<NoTarget>(target)) {
      run_failure = stop->detail + "\nThe program has been ended, as 'traps fail' asks.";
      gdb().act({}, mi::Command::console("kill")).get();
      advance_epoch();
      set_state(Exited{.signal = "SIGKILL"});
    } else {
      set_state(Stopped{std::move(*stop)});
    }
  });
}

void Session::Core::resume_silently() {
  const auto reply = gdb().act({}, mi::Command("-exec-continue")).get();
  if (reply.ok() || backend_is_dead) return;
  run_failure = reply.error();
  set_state(Stopped{{.kind = StopKind::signal, .focus = context.focus}});
}

void Session::Core::resume_for_sample() {
  const auto stops_before = resume_count;
  resume_silently();
  if (resume_count > stops_before + 1) return;  // It has stopped again by itself.
  sample_timer.start(sample_interval, [this] {
    if (executing) backend->interrupt();
  });
}

void Session::Core::await_stop_after(std::uint64_t stops_before) {
  while (settled_count == stops_before || std::holds_alternative<Running>(state)) Future(next_settling).get();
  if (const auto* lost = std::get_if<Lost>(&state)) {
    fail("{}\nBreakpoints are kept: 'run' starts again with a new cuda-gdb.", lost->how);
  }
  if (!run_failure.empty()) throw Error(std::exchange(run_failure, {}));
}

void Session::move(Motion motion, const std::string& argument) {
  auto& core = *core_;
  if (core.is_dump()) fail("A dump can't run: it is one moment of a program that has ended.");
  core.require_not_running();
  const auto command = command_for(motion, argument);
  if (motion == Motion::run) {
    if (std::holds_alternative<NoTarget>(core.target)) fail("No program to run. Name one with 'file PROGRAM'.");
    if (!std::holds_alternative<ProgramTarget>(core.target)) {
      fail("This process was started elsewhere. Use 'continue', or 'file PROGRAM' to start one here.");
    }
    if (has_process()) kill();
    core.sources.forget();
    const auto blocking = ask({}, mi::Command::console("show environment CUDA_LAUNCH_BLOCKING"));
    core.launches_block = trim(blocking.get().output).ends_with("= 1");
  } else {
    core.require_stopped();
  }
  core.runs_freely = motion == Motion::run || motion == Motion::resume;
  core.interrupted = false;
  core.run_failure.clear();
  const auto stops_before = core.settled_count;
  const auto reply = core.gdb().act(core.runs_freely ? Context{} : context(), command).get();
  if (!reply.ok() && !core.backend_is_dead) fail("{}", trim(reply.error()));
  if (core.interrupted) core.backend->interrupt();
  core.await_stop_after(stops_before);
  if (const auto* exit = std::get_if<Exited>(&state()); exit != nullptr && exit->code != 0) mention_missing_gpu(*this);
}

void Session::wait_for_stop() {
  while (std::holds_alternative<Running>(state())) Future(core_->next_settling).get();
}

void Session::interrupt() {
  core_->interrupted = true;
  const bool gdb_is_busy = core_->executing || core_->command_in_flight;
  if (gdb_is_busy && core_->backend) core_->backend->interrupt();
}

bool Session::interrupted() const { return core_->interrupted; }
void Session::begin_command() { core_->interrupted = false; }
TrapPolicy Session::trap_policy() const { return core_->trap_policy; }
void Session::set_trap_policy(TrapPolicy policy) { core_->trap_policy = policy; }

void Session::send_input(std::string_view bytes) {
  if (core_->backend) core_->backend->send_input(bytes);
}

}  // namespace warpsight
