// The start of a session: `launch` or `attach` opens the debuggee, the editor sets its breakpoints, and
// `configurationDone` starts it.

#include "debugger/recording/event_file.hpp"
#include "debugger/remote/remote_machine.hpp"
#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

std::shared_ptr<Machine> machine_for(Connection& connection, const Configuration& configuration) {
  if (recording::is_recording(configuration.program)) return local_machine();
  auto machine = configuration.ssh_host.empty() && configuration.prefix.empty()
                     ? connection.defaults.machine()
                     : remote::connect(remote::route_through(configuration.ssh_host, configuration.prefix),
                                       [&](std::string_view text) { connection.editor.print(std::string(text)); });
  if (!configuration.debugger_path.empty()) machine->choose_tool("cuda-gdb", configuration.debugger_path);
  return machine;
}

Json open_debuggee(Exchange& exchange, Configuration configuration) {
  auto& connection = exchange.connection;
  if (connection.opened) fail("This adapter has had its launch or attach. Start another for a new session.");
  const auto& opened = connection.opened.emplace();
  try {
    const auto& more = connection.defaults.source_mappings;
    configuration.source_mappings.insert(configuration.source_mappings.end(), more.begin(), more.end());
    auto machine = machine_for(connection, configuration);
    connection.debuggee = std::make_unique<Debuggee>(connection.editor, std::move(configuration), std::move(machine));
    exchange.perform([&] { exchange.debuggee().open(); });
    if (exchange.is_answered()) fail("Opening the debuggee was cancelled.");
  } catch (const std::exception&) {
    opened.set_failure(std::current_exception());
    throw;
  }
  exchange.respond();
  connection.editor.send_event("initialized");
  opened.set();
  return {};
}

}  // namespace

Json on_launch(Exchange& exchange) { return open_debuggee(exchange, launch_configuration(exchange.arguments())); }

Json on_attach(Exchange& exchange) { return open_debuggee(exchange, attach_configuration(exchange.arguments())); }

Json on_configuration_done(Exchange& exchange) {
  auto& debuggee = exchange.debuggee();
  exchange.perform([&] {
    if (debuggee.has_started()) return;
    try {
      debuggee.start([&] { exchange.respond(); });
    } catch (const Error& error) {
      // An editor doesn't show this request's error.
      exchange.connection.editor.print(error.what(), "important");
      throw;
    }
  });
  return {};
}

Json on_restart(Exchange& exchange) {
  auto& debuggee = exchange.debuggee();
  if (debuggee.is_attached()) fail("This process was started elsewhere, so it can't be restarted from here.");
  std::optional<Configuration> edited;
  if (exchange.arguments().find("arguments") != nullptr) {
    edited = launch_configuration(exchange.arguments().object("arguments"));
  }
  debuggee.perform_now([&] {
    if (edited) debuggee.reconfigure(*edited);
    debuggee.start([&] { exchange.respond(); });
  });
  return {};
}

}  // namespace warpsight::dap
