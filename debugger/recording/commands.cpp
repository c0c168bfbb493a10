#include "debugger/recording/commands.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/commands/interpreter.hpp"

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

Effect effect_of(std::string_view action) {
  const auto line = console_line(action);
  auto words = line.empty() ? action : std::string_view(line);
  const auto verb = take_word(words);
  // `set` followed by anything else assigns.
  const bool is_option = is_listed(verb, "set unset") && !words.starts_with('$') &&
                         (!contains(words, "=") || is_listed(take_word(words), "env environment args cwd"));
  if (is_option || is_listed(verb,
                             "-gdb-set -exec-arguments -environment-cd -environment-directory -inferior-tty-set "
                             "-enable-pretty-printing -break-list cd directory handle skip define alias")) {
    return Effect::setting;
  }
  const bool about_breakpoints =
      verb.starts_with("-break-") || is_listed(verb,
                                               "break tbreak rbreak watch rwatch awatch catch tcatch dprintf "
                                               "condition ignore commands delete clear enable disable autostep");
  return about_breakpoints ? Effect::breakpoints : Effect::anything;
}

std::string canonical_command(const Interpreter& interpreter, std::string_view text) {
  text = trim(text);
  if (text.starts_with('#')) return {};
  std::string_view arguments;
  const auto* const command = interpreter.find(text, &arguments);
  if (command == nullptr) return std::string(text);
  return arguments.empty() ? command->name : command->name + " " + std::string(arguments);
}

bool always_steers(std::string_view command) {
  return is_listed(take_word(command), "set unset traps api-errors handle cd") && !command.empty();
}

}  // namespace warpsight::recording
