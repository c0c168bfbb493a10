#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/subcommands/live.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/commands/attaching.hpp"
#include "debugger/dump/remote_dumps.hpp"
#include "debugger/machine/gpu_processes.hpp"

namespace warpsight {
namespace {

// In gdb's command line, what follows the program is a dump, a process or an option. Here it is the program's.
Outputs hint_at_gdb_habit(Machine& machine, const std::vector<std::string>& operands) {
  const auto hint = [](std::string_view word, std::string_view advice) -> Outputs {
    return {
        Message{fmt::format("'{}' is taken as the program's argument. {} --args before the program hides this note.",
                            word, advice),
                true}};
  };
  const std::vector<std::string> options{"-ex", "--ex", "-x", "-batch", "--batch", "-nx"};
  const auto option = std::ranges::find_first_of(operands, options);
  if (option != operands.end()) return hint(*option, "warpsight's own options go before the program.");
  if (operands.size() != 2) return {};
  const auto& word = operands[1];
  // The kernel's own threads have no command line. Their numbers, and 1, are far more often sizes or counts.
  if (parse_unsigned(word) && !machine.read_file(fmt::format("/proc/{}/cmdline", word), 1).value_or("").empty() &&
      word != "1")
    return hint(word, fmt::format("To debug that process: warpsight attach {}.", word));
  if (!machine.read_file(word, 0)) return {};
  if (remote::is_dump_on(machine, word))
    return hint(word, fmt::format("To open the dump: warpsight {}.", shell_quote(word)));
  if (!base_name(word).starts_with("core")) return {};
  return hint(word, "warpsight opens GPU core dumps, by their name alone. For a host's core file, use cuda-gdb.");
}

class Debug : public Subcommand {
 public:
  Flags flags() override {
    Flags flags{.operands = {"[PROGRAM [ARGS...] | DUMP]", "Options go before a program, since what follows is its own",
                             &operands_, true}};
    live_.declare(flags);
    flags.flags.push_back({"--args", "", "As in gdb. The program's arguments follow it in any case", &has_arguments_});
    flags.flags.push_back({"--target", "HOST:PORT", "Connect to a cuda-gdbserver that runs PROGRAM", &server_});
    flags.flags.push_back({"-p,--pid", "PID", "As in gdb: the same as 'warpsight attach PID'", &process_});
    return flags;
  }

  int run(CommonOptions& options) override {
    return live_.run(options, [&](Interpreter& interpreter) {
      auto& session = interpreter.session();
      if (!process_.empty()) return attach_and_explain(interpreter, parse_process_id(process_));
      if (!server_.empty()) {
        if (operands_.size() > 1) fail("With --target, the program's arguments are given to cuda-gdbserver.");
        session.connect(server_, operands_.empty() ? "" : operands_.front());
        return interpreter.show_state();
      }
      if (operands_.empty()) return Outputs{};
      session.open(operands_.front());
      if (operands_.size() > 1) {
        if (std::holds_alternative<DumpTarget>(session.target())) {
          fail("A dump takes no arguments, but '{}' follows it. Put options before the dump.", operands_[1]);
        }
        session.set_arguments(shell_join({operands_.begin() + 1, operands_.end()}));
        if (!has_arguments_) return hint_at_gdb_habit(*session.machine(), operands_);
      }
      return interpreter.show_state();
    });
  }

 private:
  LiveOptions live_;
  std::vector<std::string> operands_;
  std::string server_;
  std::string process_;
  bool has_arguments_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> make_debug() { return std::make_unique<Debug>(); }

}  // namespace warpsight
