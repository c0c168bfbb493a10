#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/session/machine_state.hpp"

namespace warpsight {
namespace {

Outputs run_program(const Call& call) {
  if (!call.arguments.empty()) call.session.set_arguments(std::string(call.arguments));
  call.session.move(Motion::run);
  return call.interpreter.show_state();
}

Outputs start_program(const Call& call) {
  call.session.add_breakpoint({.location = "main", .temporary = true});
  return run_program(call);
}

Outputs next_instruction_of(Session& session) {
  const auto* stop = session.stop();
  if (stop == nullptr || stop->kind != StopKind::step) return {};
  try {
    return said(session.query({stop->focus}, "x/i $pc"));
  } catch (const Refusal&) {
    return {};  // The step itself has succeeded.
  }
}

std::function<Outputs(const Call&)> moving(Motion motion) {
  return [motion](const Call& call) {
    std::string argument(call.arguments);
    const bool takes_location = motion == Motion::until || motion == Motion::advance;
    if (takes_location && parse_unsigned(argument))
      argument = fmt::format("{}:{}", base_name(current_file(call.interpreter)), argument);
    if (!takes_location && motion != Motion::finish && !argument.empty())
      argument = std::to_string(whole_number(call.session, argument));
    if (motion == Motion::resume && !argument.empty() && call.session.stop() != nullptr &&
        call.session.breakpoints_hit().empty())
      call.interpreter.show({Message{"Not stopped at any breakpoint, so the count is ignored.", true}});
    call.session.move(motion, argument);
    auto outputs = call.interpreter.show_state();
    if (motion == Motion::step_instruction || motion == Motion::next_instruction)
      append(outputs, next_instruction_of(call.session));
    return outputs;
  };
}

Outputs choose_trap_policy(const Call& call) {
  if (call.arguments == "stop") {
    call.session.set_trap_policy(TrapPolicy::stop);
  } else if (call.arguments == "log") {
    call.session.set_trap_policy(TrapPolicy::log);
  } else if (call.arguments == "fail") {
    call.session.set_trap_policy(TrapPolicy::fail);
  } else if (!call.arguments.empty()) {
    fail("'traps' takes stop, log or fail, not '{}'.", call.arguments);
  }
  const auto policy = call.session.trap_policy();
  return said(fmt::format("A trap or a failed assert {}.", policy == TrapPolicy::stop ? "stops the program"
                                                           : policy == TrapPolicy::log
                                                               ? "is noted, and the program goes on"
                                                               : "ends the program"));
}

Outputs choose_where_steps_stop(const Call& call) {
  if (call.arguments == "on" || call.arguments == "off") {
    call.session.set_steps_into_libraries(call.arguments == "on");
  } else if (!call.arguments.empty()) {
    fail("'step-libraries' takes on or off, not '{}'.", call.arguments);
  }
  return said(call.session.steps_into_libraries()
                  ? "On the GPU, 'next' and 'step' also stop in the headers of libraries."
                  : "On the GPU, 'next' and 'step' stop only in your own files.");
}

Outputs choose_api_policy(const Call& call) {
  if (call.arguments != "stop" && call.arguments != "ignore") fail("'api-errors' takes stop or ignore.");
  call.session.apply_setting(fmt::format("set cuda api_failures {}", call.arguments));
  return said(call.arguments == "stop" ? "A failing CUDA API call stops the program."
                                       : "Failing CUDA API calls are left to the program.");
}

}  // namespace

std::vector<CommandSpec> running_commands() {
  const auto stepper = [](std::string name, std::vector<std::string> aliases, std::size_t shortest, std::string usage,
                          std::string summary, Motion motion) {
    return CommandSpec{std::move(name), std::move(aliases), shortest,      std::move(usage), std::move(summary), {},
                       Effect::runs,    Repeat::same,       moving(motion)};
  };
  return {
      {.name = "run",
       .shortest = 1,
       .usage = "[ARGUMENTS]",
       .summary = "Start the program, or start it again",
       .examples = {{"run trap", ""},
                    {"run 'two words' < input.txt", "Arguments are as in a shell, and are kept for the next run"}},
       .effect = Effect::runs,
       .run = run_program},
      {.name = "start",
       .usage = "[ARGUMENTS]",
       .summary = "Run to the start of main",
       .effect = Effect::runs,
       .run = start_program},
      stepper("continue", {"c", "fg"}, 4, "[COUNT]", "Resume every thread. Ctrl-C interrupts", Motion::resume),
      stepper("next", {"n"}, 0, "[COUNT]", "Run the focused warp to its next line, over calls", Motion::next),
      stepper("step", {"s"}, 0, "[COUNT]", "Run the focused warp to its next line, into calls", Motion::step),
      stepper("nexti", {"ni"}, 0, "[COUNT]", "Run one instruction, over calls", Motion::next_instruction),
      stepper("stepi", {"si"}, 0, "[COUNT]", "Run one instruction", Motion::step_instruction),
      stepper("finish", {}, 3, "", "Run until the selected function returns", Motion::finish),
      stepper("until", {"u"}, 3, "[LOCATION]", "Run to a later line, as out of a loop", Motion::until),
      stepper("advance", {}, 3, "LOCATION", "Run to a location", Motion::advance),
      {.name = "step-libraries",
       .usage = "[on|off]",
       .summary = "Whether steps on the GPU stop in headers such as cuda_bf16.hpp",
       .effect = Effect::settings,
       .run = choose_where_steps_stop,
       .keywords = {"on", "off"}},
      {.name = "traps",
       .usage = "[stop|log|fail]",
       .summary = "What __trap(), __brkpt() and a failed assert do",
       .examples = {{"traps stop", "Stop there. 'continue' resumes the warp at its next instruction"},
                    {"traps log", "Note it, and go on"},
                    {"traps fail", "End the program, as happens without a debugger"}},
       .effect = Effect::settings,
       .run = choose_trap_policy,
       .keywords = {"stop", "log", "fail"}},
      {.name = "api-errors",
       .usage = "stop|ignore",
       .summary = "Whether a failing CUDA API call stops the program",
       .effect = Effect::settings,
       .run = choose_api_policy,
       .keywords = {"stop", "ignore"}},
  };
}

}  // namespace warpsight
