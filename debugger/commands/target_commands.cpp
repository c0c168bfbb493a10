#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"

namespace warpsight {
namespace {

Outputs open_file(const Call& call) {
  call.session.open(path_in(call.arguments, "file PROGRAM"));
  return call.interpreter.show_state();
}

Outputs open_dump_file(const Call& call) {
  call.session.open_dump(path_in(call.arguments, "open DUMP"));
  return call.interpreter.show_state();
}

Outputs attach_to(const Call& call) {
  const auto pid = parse_unsigned(call.arguments);
  if (!pid || *pid == 0 || *pid > std::numeric_limits<int>::max()) fail("'attach' needs a process number: attach PID");
  call.session.attach(static_cast<int>(*pid));
  return call.interpreter.show_state();
}

Outputs save_dump_file(const Call& call) {
  auto arguments = call.arguments;
  const bool whole = take_flag(arguments, "-whole");
  const auto path = path_in(arguments, "save-dump FILE");
  call.session.save_dump(path, whole);
  return said(fmt::format("Saved {}{}. Open it with: warpsight {}", path,
                          whole ? "" : ", without global and constant memory", shell_quote(path)));
}

// Its input must not be cuda-gdb's, which carries MI.
Outputs run_shell(const Call& call) {
  if (call.arguments.empty()) fail("'shell' needs a command. For a shell of your own, use Ctrl-Z.");
  return said(call.session.pass_through(fmt::format("shell exec </dev/null 2>&1; {}", call.arguments), Effect::none));
}

Outputs quit_session(const Call& call) {
  const auto code = call.arguments.empty() ? 0 : whole_number(call.session, call.arguments);
  if (code < 0 || code > 255) fail("'quit' takes an exit code from 0 to 255, or nothing.");
  call.interpreter.memory().wants_quit = true;
  call.interpreter.memory().quit_code = static_cast<int>(code);
  return {};
}

}  // namespace

std::vector<CommandSpec> target_commands() {
  return {
      {.name = "file",
       .shortest = 3,
       .usage = "PROGRAM",
       .summary = "Debug this program",
       .effect = Effect::changes,
       .run = open_file},
      {.name = "open",
       .aliases = {"core", "core-file", "target cudacore"},
       .usage = "DUMP",
       .summary = "Look at a GPU core dump, plain or packed",
       .examples = {{"open rank3.core.xz", ""}},
       .effect = Effect::changes,
       .run = open_dump_file},
      {.name = "attach",
       .shortest = 2,
       .usage = "PID",
       .summary = "Stop a running process, and debug it",
       .effect = Effect::changes,
       .run = attach_to},
      {.name = "detach",
       .shortest = 3,
       .summary = "Let the process run on by itself",
       .effect = Effect::changes,
       .run =
           [](const Call& call) {
             call.session.detach();
             return said("Detached. The process runs on.");
           }},
      {.name = "kill",
       .shortest = 1,
       .summary = "End the program",
       .effect = Effect::changes,
       .run =
           [](const Call& call) {
             call.session.kill();
             return said("The program has been ended.");
           }},
      {.name = "save-dump",
       .aliases = {"gcore", "generate-core-file"},
       .usage = "[-whole] FILE",
       .summary = "Write a light GPU core dump",
       .examples = {{"save-dump hang.core", "Registers, stacks, shared and local memory"},
                    {"save-dump -whole big.core", "All of the GPU's memory too, which can be many gigabytes"}},
       .run = save_dump_file},
      {.name = "shell",
       .aliases = {"!"},
       .shortest = 3,
       .usage = "COMMAND",
       .summary = "Run a shell command where the program runs",
       .run = run_shell},
      {.name = "quit",
       .aliases = {"exit"},
       .shortest = 1,
       .usage = "[CODE]",
       .summary = "Leave, ending a program that was started here",
       .effect = Effect::changes,
       .run = quit_session},
  };
}

}  // namespace warpsight
