#include <fmt/format.h>

#include "base/text.hpp"
#include "debugger/commands/families.hpp"

namespace warpsight {
namespace {

Outputs show_help(const Call& call) {
  if (call.arguments.empty()) {
    HelpPage page{
        .title = "Commands",
        .text = "'help COMMAND' gives examples. Any other command goes through to cuda-gdb. Enter repeats a step."};
    for (const auto& command : call.interpreter.commands()) page.entries.push_back({command.name, command.summary});
    return {page};
  }
  std::string_view rest;
  const auto* command = call.interpreter.find(call.arguments, &rest);
  if (command == nullptr || !rest.empty()) return said(call.session.query(fmt::format("help {}", call.arguments)));
  const auto aliases = command->aliases.empty() ? "" : fmt::format(" Also: {}.", join(command->aliases, ", "));
  return {HelpPage{std::string(trim(command->name + ' ' + command->usage)), command->summary + '.' + aliases,
                   command->examples}};
}

}  // namespace

std::vector<CommandSpec> help_commands() {
  return {{.name = "help",
           .shortest = 1,
           .usage = "[COMMAND]",
           .summary = "This list, or one command's examples",
           .run = show_help}};
}

}  // namespace warpsight
