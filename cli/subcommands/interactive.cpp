#include "cli/subcommands/interactive.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "ui_tty/console/run_console.hpp"
#include "ui_tty/prompt/prompt.hpp"

namespace warpsight {
namespace {

std::vector<ScriptedCommand> commands_in(const std::string& path) {
  constexpr std::size_t max_script_size = 16 << 20;
  const auto text = read_file(path, max_script_size);
  std::vector<ScriptedCommand> commands;
  int number = 0;
  for (const auto line : split_lines(text)) {
    ++number;
    if (!commands.empty() && Interpreter::is_unfinished(commands.back().text)) {
      commands.back().text.append("\n").append(line);
    } else {
      commands.push_back({std::string(line), fmt::format("{}:{}", path, number)});
    }
  }
  return commands;
}

}  // namespace

void InteractiveOptions::declare(Flags& flags) {
  flags.flags.insert(flags.flags.end(),
                     {
                         {"-ex", "COMMAND", "Run this command first. May be repeated",
                          [this](const std::string& text) { commands_.push_back({text}); }},
                         {"-x", "FILE", "Run this file's commands first",
                          [this](const std::string& path) {
                            for (auto& command : commands_in(path)) commands_.push_back(std::move(command));
                          }},
                         {"--batch", "", "Leave after -ex and -x. The exit code is 1 if a command failed", &batch_},
                         {"--json", "", "Print each command's result as one line of JSON", &json_},
                         {"--plain", "", "A line prompt, not the full screen", &plain_},
                     });
}

int InteractiveOptions::run(Interpreter& interpreter, std::function<Outputs()> open,
                            const std::function<void()>& before_closing) const {
  const Startup startup{std::move(open), commands_};
  const bool full_screen = !batch_ && !plain_ && !json_ && console_is_possible();
  try {
    const int code =
        full_screen ? run_console(interpreter, startup) : run_prompt(interpreter, startup, {batch_, json_});
    if (before_closing) before_closing();
    interpreter.session().close();
    return code;
  } catch (const Error&) {
    interpreter.session().close();  // Or a process that we attached to would not be let go in good order.
    throw;
  }
}

}  // namespace warpsight
