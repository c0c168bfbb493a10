#include "debugger/recording/commands.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/interpreter.hpp"
#include "mi_client/record.hpp"

namespace warpsight::recording {
namespace {

bool is_listed(std::string_view word, std::string_view list) { return std::ranges::count(split(list, ' '), word) != 0; }

}  // namespace

std::string console_line(std::string_view command) {
  constexpr std::string_view prefix = "-interpreter-exec console ";
  if (!command.starts_with(prefix)) return {};
  return std::string(mi::Record::parse("~" + std::string(command.substr(prefix.size()))).text());
}

std::string operation_of(std::string_view action) {
  const auto line = console_line(action);
  auto words = line.empty() ? action : std::string_view(line);
  return std::string(take_word(words));
}

std::string canonical_command(const Interpreter& interpreter, std::string_view text) {
  text = trim(text);
  if (text.starts_with('#')) return {};
  std::string_view arguments;
  const auto* const command = interpreter.find(text, &arguments);
  if (command == nullptr || contains(text, "\n")) return std::string(text);
  return arguments.empty() ? command->name : command->name + " " + std::string(arguments);
}

bool is_same_command(std::string first, std::string second) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  const auto squeeze = [&](std::string& text) {
    std::ranges::replace_if(text, is_blank, ' ');
    text.erase(std::unique(text.begin(), text.end(), [](char one, char next) { return one == ' ' && next == ' '; }),
               text.end());
    std::string_view rest = text;
    const auto name = take_word(rest);
    if (name != "break" && name != "tbreak") return;
    try {
      text = fmt::format("{} {}", name, command_for(parse_breakpoint(rest)));
    } catch (const Error&) {
      return;  // It is compared as it stands.
    }
  };
  squeeze(first);
  squeeze(second);
  return first == second;
}

bool always_steers(std::string_view command) {
  return is_listed(take_word(command), "set unset traps api-errors step-libraries handle cd") && !command.empty();
}

}  // namespace warpsight::recording
