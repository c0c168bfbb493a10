#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/session/build_advice.hpp"
#include "debugger/session/kernel_arguments.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

// `text` is gdb's list of a frame's variables.
bool is_bare(Session& session, std::string_view text) {
  return (text.starts_with("No locals") || text.starts_with("No arguments") || text.starts_with("No symbol table")) &&
         locals(session, session.context()).empty();
}

Outputs show_locals(const Call& call) {
  const auto text = call.session.query(std::string(call.line));
  if (!is_bare(call.session, text)) return said(text);
  return said(
      fmt::format("{}{} 'registers' and 'memory' work in any build.", text, advice_for_variables(call.session)));
}

Outputs show_arguments(const Call& call) {
  const auto text = call.session.query(std::string(call.line));
  const auto* const thread = std::get_if<GpuFocus>(&call.session.focus());
  if (thread == nullptr || !call.arguments.empty() || !is_bare(call.session, text) ||
      has_variables(call.session, *thread))
    return said(text);
  Outputs outputs = said("The kernel was launched with:");
  for (const auto& argument : kernel_arguments(call.session, call.session.gpu_focus()).variables) {
    const auto label = argument.type.empty() ? argument.name : fmt::format("{} {}", argument.type, argument.name);
    outputs.emplace_back(PrintedValue{label, {}, argument.value, argument.type});
  }
  return outputs;
}

}  // namespace

std::vector<CommandSpec> variable_commands() {
  return {
      {.name = "info locals", .shortest = 2, .summary = "The selected frame's variables", .run = show_locals},
      {.name = "info args",
       .shortest = 2,
       .summary = "The selected frame's arguments. In an optimised kernel, its parameters",
       .run = show_arguments},
  };
}

}  // namespace warpsight
