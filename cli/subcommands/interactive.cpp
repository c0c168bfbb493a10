#include "cli/subcommands/interactive.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "ui_tty/console/run_console.hpp"
#include "ui_tty/prompt/prompt.hpp"

namespace warpsight {
namespace {

std::vector<ScriptedCommand> commands_in(const std::string& path, int file) {
  if (path.ends_with(".py")) return {{"source " + path}};
  std::vector<ScriptedCommand> commands;
  for (auto& command : split_script(read_file(path, max_script_size)))
    commands.push_back({std::move(command.text), fmt::format("{}:{}", path, command.number), file});
  return commands;
}

}  // namespace

void InteractiveOptions::declare(Flags& flags) {
  flags.flags.insert(flags.flags.end(),
                     {
                         {"-ex,--eval-command", "COMMAND", "Run this command first. May be repeated",
                          [this](const std::string& text) { commands_.push_back({text}); }},
                         {"-x,--command", "FILE", "Run this file's commands first",
                          [this](const std::string& path) {
                            for (auto& command : commands_in(path, ++files_)) commands_.push_back(std::move(command));
                          }},
                         {"-nx,-n,-nh", "", "Don't read ~/.cuda-gdbinit", &skips_init_file_},
                         {"-q,--quiet,--silent", "", "Accepted as in gdb. There is no greeting anyway", &quiet_},
                         {"--batch", "", "Leave after -ex and -x. The exit code is 1 if a command failed", &batch_},
                         {"--json", "", "Print each command's result as one line of JSON", &json_},
                         {"--plain", "", "A line prompt, not the full screen", &plain_},
                     });
}

int InteractiveOptions::run(Interpreter& interpreter, const std::function<Outputs()>& open,
                            const std::function<void()>& before_closing) const {
  const auto prepare_and_open = [&] {
    const bool is_replay = interpreter.find("next-stop") != nullptr;
    auto outputs = skips_init_file_ || is_replay ? Outputs{} : run_init_file(interpreter);
    for (auto& output : open()) outputs.push_back(std::move(output));
    return outputs;
  };
  const Startup startup{prepare_and_open, commands_};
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
