// The requests that run the program or stop it. Each is one command.

#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

Json step_with(Exchange& exchange, const std::string& by_line, const std::string& by_instruction) {
  auto& debuggee = exchange.debuggee();
  const auto thread = exchange.arguments().required_integer("threadId");
  const auto& command = exchange.arguments().text("granularity") == "instruction" ? by_instruction : by_line;
  exchange.perform([&] {
    debuggee.session.require_stopped();
    if (!debuggee.is_recording()) debuggee.threads.select({debuggee.threads.focus_of(thread)});
    debuggee.move(command, Resumption::stepping, [&] { exchange.respond(); });
  });
  return {};
}

Json go_back(Exchange& exchange) {
  auto& debuggee = exchange.debuggee();
  if (!debuggee.is_recording()) fail("Only a recording can go back. Make one with 'warpsight --record FILE PROGRAM'.");
  exchange.perform([&] { debuggee.move("previous-stop", Resumption::stepping, [&] { exchange.respond(); }); });
  return {};
}

}  // namespace

Json on_next(Exchange& exchange) { return step_with(exchange, "next", "nexti"); }
Json on_step_in(Exchange& exchange) { return step_with(exchange, "step", "stepi"); }
Json on_step_out(Exchange& exchange) { return step_with(exchange, "finish", "finish"); }
Json on_step_back(Exchange& exchange) { return go_back(exchange); }
Json on_reverse_continue(Exchange& exchange) { return go_back(exchange); }

Json on_continue(Exchange& exchange) {
  const auto respond = [&] { exchange.respond({{"allThreadsContinued", true}}); };
  exchange.perform([&] { exchange.debuggee().move("continue", Resumption::continuing, respond); });
  return {};
}

Json on_pause(Exchange& exchange) {
  exchange.respond();
  exchange.debuggee().pause();
  return {};
}

}  // namespace warpsight::dap
