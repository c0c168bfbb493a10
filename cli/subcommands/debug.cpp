#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/subcommands/live.hpp"
#include "cli/subcommands/subcommand.hpp"

namespace warpsight {
namespace {

class Debug : public Subcommand {
 public:
  Flags flags() override {
    Flags flags{.operands = {"[PROGRAM [ARGS...] | DUMP]", "Options go before a program, since what follows is its own",
                             &operands_, true}};
    live_.declare(flags);
    flags.flags.push_back({"--args", "", "As in gdb. The program's arguments follow it in any case", &has_arguments_});
    flags.flags.push_back({"--target", "HOST:PORT", "Connect to a cuda-gdbserver that runs PROGRAM", &server_});
    return flags;
  }

  int run(CommonOptions& options) override {
    return live_.run(options, [&](Interpreter& interpreter) {
      auto& session = interpreter.session();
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
      }
      return interpreter.show_state();
    });
  }

 private:
  LiveOptions live_;
  std::vector<std::string> operands_;
  std::string server_;
  bool has_arguments_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> make_debug() { return std::make_unique<Debug>(); }

}  // namespace warpsight
