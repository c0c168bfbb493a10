// The end of a session.

#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

bool has_live_process(const Connection& connection) {
  const auto& debuggee = connection.debuggee;
  return debuggee && connection.opened->ready() && !debuggee->is_recording() && debuggee->session.has_process();
}

}  // namespace

Json on_terminate(Exchange& exchange) {
  auto& debuggee = exchange.debuggee();
  if (debuggee.interpreter.memory().wants_quit) return {};
  debuggee.perform_now([&] {
    if (has_live_process(exchange.connection)) debuggee.session.kill();
    debuggee.interpreter.memory().wants_quit = true;
    exchange.respond();
  });
  return {};
}

// Closing the session ends a program that it started and lets go of any other, so only the opposite needs a job.
Json on_disconnect(Exchange& exchange) {
  auto& connection = exchange.connection;
  const auto terminates = exchange.arguments().flag("terminateDebuggee");
  if (has_live_process(connection) && terminates == exchange.debuggee().is_attached()) {
    auto& session = exchange.debuggee().session;
    try {
      exchange.debuggee().perform_now([&] { *terminates ? session.kill() : session.detach(); });
    } catch (const Error& error) {
      connection.editor.print(error.what(), "important");
    }
  }
  connection.close();
  return {};
}

}  // namespace warpsight::dap
