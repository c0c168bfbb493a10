// Opening the debuggee, and running commands in it. The events that follow are in debuggee_events.cpp.

#include "ui_dap/state/debuggee.hpp"

#include <chrono>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/attaching.hpp"
#include "debugger/commands/script_text.hpp"
#include "debugger/commands/startup.hpp"
#include "debugger/recording/event_file.hpp"
#include "debugger/remote/remote_machine.hpp"
#include "ui_tty/views/output_view.hpp"

namespace warpsight::dap {
namespace {

std::unique_ptr<recording::Tour> tour_of(const Configuration& configuration) {
  if (!recording::is_recording(configuration.program)) return nullptr;
  return std::make_unique<recording::Tour>(configuration.program);
}

}  // namespace

std::string text_of(const Outputs& outputs) {
  std::string text;
  for (const auto& output : outputs) text += render(output_text(output), false);
  return text;
}

Debuggee::Debuggee(Editor& editor, Configuration configuration, const std::shared_ptr<Machine>& machine)
    : editor_(editor),
      configuration_(std::move(configuration)),
      tour_(tour_of(configuration_)),
      session(tour_ ? tour_->session_options()
                    : SessionOptions{.machine = machine,
                                     .source_mappings = configuration_.source_mappings,
                                     .keeps_history = configuration_.keeps_history}),
      sources(session, !tour_ && machine->is_local(), configuration_.source_mappings, configuration_.folder),
      subscription_(session.subscribe([this](const SessionEvent& event) { on_event(event); })) {}

void Debuggee::perform(const Job& job) {
  queue
      .add([&] {
        try {
          job();
        } catch (const std::exception&) {
          announce();
          throw;
        }
        announce();
      })
      .get();
}

void Debuggee::perform_now(const Job& job) {
  if (!is_running()) return perform(job);
  if (!std::exchange(hides_interruption_, true)) interrupt();
  ++urgent_jobs_;
  Tasks tasks;
  const auto done = tasks.spawn([&] { perform(job); });
  queue.add([this] {
    if (--urgent_jobs_ > 0 || !is_at_hidden_stop()) return;
    try {
      move("continue", Resumption::continuing, [] {});
    } catch (const Error& error) {
      editor_.print(error.what(), "important");
    }
    announce();
  });
  done.get();
}

void Debuggee::interrupt() {
  interrupts_on_resume_ = shown_ != Shown::running;
  if (!interrupts_on_resume_) session.interrupt();
}

void Debuggee::change_breakpoints(const Job& job) {
  resumption_ == Resumption::continuing ? perform_now(job) : perform(job);
}

void Debuggee::pause() {
  // If the program is being interrupted already, it is enough to show that stop.
  if (is_running() && !std::exchange(hides_interruption_, false)) interrupt();
}

void Debuggee::close() {
  subscription_.reset();
  resume_timer_.cancel();
  session.close();
}

bool Debuggee::is_at_hidden_stop() const {
  return hides_interruption_ && session.stop() != nullptr && session.stop()->kind == StopKind::interrupt;
}

void Debuggee::open() {
  if (!tour_) editor_.print(text_of(run_init_file(interpreter)));
  if (tour_) {
    tour_->guide(interpreter);
    breakpoints.refusal = "A recording has only the stops that were recorded.";
    print_news(tour_->begin());
    editor_.send_event("capabilities", {{"capabilities", {{"supportsStepBack", true}}}});
  } else if (configuration_.process_id) {
    print_news(attach_and_explain(interpreter, *configuration_.process_id));
  } else {
    if (!configuration_.folder.empty()) remote::work_in(*session.machine(), {configuration_.folder});
    session.open(configuration_.program);
    if (std::holds_alternative<DumpTarget>(session.target())) {
      breakpoints.refusal = "A dump can't run, so it takes no breakpoints.";
      print_news(interpreter.show_state());
    } else {
      apply_program_settings();
    }
  }
  if (configuration_.no_debug) breakpoints.refusal = "The program was started without debugging.";
  if (breakpoints.refusal.empty() && !configuration_.on_api_error.empty()) {
    session.apply_setting("set cuda api_failures " + configuration_.on_api_error);
  }
  choose_stops(false, false);
  // A block such as `define` may span several entries.
  for (const auto& each : split_script(join(configuration_.init_commands, "\n"))) {
    try {
      interpreter.execute(each.text, [this](const Output& output) { editor_.print(text_of({output})); });
    } catch (const Error& error) {
      fail("'{}' in initCommands failed: {}", each.text, error.what());
    }
  }
}

void Debuggee::apply_program_settings() {
  if (const auto& folder = configuration_.folder; !folder.empty()) {
    // gdb would say only that the program exited with code 127.
    if (!session.machine()->run({.arguments = {"test", "-d", folder}}).status.success()) {
      fail("'cwd' is {}, which is not a folder on {}.", folder, session.machine()->name());
    }
    session.apply_setting("set cwd " + folder);
  }
  session.set_arguments(configuration_.arguments);
  for (const auto& [name, value] : configuration_.environment) {
    if (value) {
      session.set_environment(name, *value);
    } else {
      session.apply_setting("unset environment " + name);
    }
  }
}

void Debuggee::reconfigure(const Configuration& edited) {
  if (edited.program != configuration_.program)
    fail("To debug another program, stop this session and start a new one.");
  if (!std::holds_alternative<ProgramTarget>(session.target()) || tour_) return;
  for (const auto& [name, value] : configuration_.environment) session.apply_setting("unset environment " + name);
  configuration_.arguments = edited.arguments;
  configuration_.folder = edited.folder;
  configuration_.environment = edited.environment;
  configuration_.stop_at_entry = edited.stop_at_entry;
  apply_program_settings();
}

void Debuggee::start(const Job& on_resume) {
  const bool again = std::exchange(started_, true);
  const bool is_program = std::holds_alternative<ProgramTarget>(session.target()) && !tour_;
  if (again && tour_) return move("run", Resumption::stepping, on_resume);
  // One of the initCommands may have started the program.
  if (!is_program || (!again && session.has_process())) {
    shown_ = Shown::nothing;
    return on_resume();
  }
  if (again) {
    breakpoints.rearm();
    editor_.send_event("continued", {{"threadId", shown_thread_}, {"allThreadsContinued", true}});
  }
  shown_ = Shown::nothing;
  const bool at_entry = configuration_.stop_at_entry && !configuration_.no_debug;
  move(at_entry ? "start" : "run", Resumption::continuing, on_resume);
  const auto* const stop = session.stop();
  if (at_entry && stop != nullptr && stop->kind == StopKind::breakpoint && stop->place.function == "main") {
    stop_reason_ = "entry";
  }
}

void Debuggee::choose_stops(bool at_launches, bool at_api_errors) {
  if (!breakpoints.refusal.empty()) return;
  std::vector<WantedBreakpoint> wanted;
  if (at_launches || configuration_.break_on_launch) wanted.push_back({"launch"});
  breakpoints.replace(BreakpointLists::launches, wanted);
  if (std::exchange(stops_at_api_errors_, at_api_errors) == at_api_errors) return;
  const auto configured = configuration_.on_api_error.empty() ? "ignore" : configuration_.on_api_error;
  session.apply_setting("set cuda api_failures " + (at_api_errors ? "stop" : configured));
}

Outputs Debuggee::execute(const std::string& command, Resumption why, const Job& on_resume) {
  hides_interruption_ = false;
  resumption_ = why;
  breakpoints.prepare_log_messages(why != Resumption::stepping);
  on_resume_ = on_resume;
  const auto finish = [this] {
    resume_timer_.cancel();
    awaits_long_run_ = interrupts_on_resume_ = false;
    on_resume_ = {};
    return std::exchange(held_outputs_, {});
  };
  const auto show = [this](const Output& output) {
    if (on_resume_) return held_outputs_.push_back(output);
    if (is_at_hidden_stop()) return;
    resumption_ == Resumption::typed_command ? editor_.print(text_of({output})) : print_news({output});
  };
  try {
    for (const auto& each : split_script(command)) interpreter.execute(each.text, show);
  } catch (const std::exception& error) {
    const bool has_resumed = !on_resume_;
    editor_.print(text_of(finish()));
    if (!has_resumed) throw;
    editor_.print(error.what(), "important");
  }
  return finish();
}

void Debuggee::move(const std::string& command, Resumption why, const Job& on_resume) {
  bool has_run = false;
  const auto outputs = execute(command, why, [&] {
    has_run = true;
    on_resume();
  });
  if (has_run) return;
  // A recording goes to another stop without running.
  on_resume();
  print_news(outputs);
  stop_reason_.clear();
  shown_ = Shown::nothing;
}

void Debuggee::on_event(const SessionEvent& event) {
  // A call in an expression runs the program too, but for so short a time that its value can be the response.
  constexpr std::chrono::milliseconds longest_unannounced_run(300);
  if (const auto* const output = std::get_if<ProgramOutput>(&event)) {
    editor_.print_program_output(output->bytes);
  } else if (const auto* const notice = std::get_if<Notice>(&event)) {
    editor_.print(notice->text);
  } else if (on_resume_ && std::holds_alternative<Running>(session.state())) {
    if (resumption_ != Resumption::typed_command) return on_resumed();
    if (!std::exchange(awaits_long_run_, true)) resume_timer_.start(longest_unannounced_run, [this] { on_resumed(); });
  } else if (!queue.busy()) {
    // The program has stopped or ended with no command waiting for it, or cuda-gdb has died.
    queue.add([this] { announce(); });
  }
}

void Debuggee::on_resumed() {
  if (resumption_ == Resumption::typed_command) {
    editor_.send_event("continued", {{"threadId", shown_thread_}, {"allThreadsContinued", true}});
  }
  shown_ = Shown::running;
  stop_reason_.clear();
  editor_.print(text_of(std::exchange(held_outputs_, {})));
  std::exchange(on_resume_, {})();
  if (std::exchange(interrupts_on_resume_, false)) session.interrupt();
}

void Debuggee::follow_editor(FrameHandle frame) {
  if (session.stop() == nullptr || std::exchange(editor_frame_, frame) == frame) return;
  shown_thread_ = frame.thread_id;
  threads.select(context_of_shown_frame(session, threads.focus_of(frame.thread_id), frame.index));
}

void Debuggee::move_focus(const FocusRequest& request) {
  session.set_focus(request);
  announce_focus(true);
}

FrameScope Debuggee::scope_of(std::optional<std::int64_t> frame_id) {
  if (!frame_id) return {&session, threads.id_of_session_focus(), session.context()};
  const auto frame = *frames.at(*frame_id);
  return {&session, frame.thread_id, context_of_shown_frame(session, threads.focus_of(frame.thread_id), frame.index)};
}

}  // namespace warpsight::dap
