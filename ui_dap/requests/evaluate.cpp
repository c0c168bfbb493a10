// In the debug console the text is a command. In a watch or a hover it is an expression, which must change nothing.

#include "base/text.hpp"
#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

Json printed_result(std::string text) {
  while (text.ends_with('\n')) text.pop_back();
  return {{"result", text}, {"variablesReference", 0}};
}

Json run_typed_command(Exchange& exchange, const std::string& command) {
  auto& debuggee = exchange.debuggee();
  const auto run = [&](const std::string& line) {
    return debuggee.execute(line, Resumption::typed_command, [&] { exchange.respond(printed_result("")); });
  };
  exchange.perform([&] {
    if (const auto frame = exchange.arguments().integer("frameId")) debuggee.follow_editor(*debuggee.frames.at(*frame));
    Outputs outputs;
    try {
      outputs = run(command);
    } catch (const UnknownCommand& unknown) {
      if (contains(command, "\n")) throw;
      // Other debuggers' consoles take a bare expression.
      try {
        outputs = run("print " + command);
      } catch (const Error& error) {
        fail("{}\nAs an expression: {}", unknown.what(), error.what());
      }
    }
    exchange.respond(printed_result(text_of(outputs)));
  });
  return {};
}

}  // namespace

Json on_evaluate(Exchange& exchange) {
  auto& debuggee = exchange.debuggee();
  const auto& arguments = exchange.arguments();
  const std::string text(trim(arguments.required_text("expression")));
  const bool is_command = arguments.text("context") == "repl";
  if (debuggee.is_running() && is_command) fail("The program is running. Pause it first.");
  if (debuggee.is_running()) exchange.refuse("notStopped");
  if (exchange.is_answered()) return {};
  if (is_command) return run_typed_command(exchange, text);
  const auto scope = debuggee.scope_of(arguments.integer("frameId"));
  return as_result(debuggee.variables.describe(expression_row(scope, text)), "result");
}

}  // namespace warpsight::dap
