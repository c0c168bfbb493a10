#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/subcommands/live.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/commands/attaching.hpp"
#include "debugger/machine/gpu_processes.hpp"
#include "ui_tty/terminal/output.hpp"

namespace warpsight {
namespace {

void list_processes(CommonOptions& options) {
  std::vector<Line> rows;
  for (const auto& process : gpu_processes(*options.machine())) {
    rows.push_back({{std::to_string(process.pid), Style::number},
                    {process.gpu_memory ? byte_size(*process.gpu_memory) : "unknown"},
                    {process.command}});
  }
  if (rows.empty()) {
    print(styled(fmt::format("No process that you can see uses a GPU on {}.", options.machine()->name())));
    return;
  }
  print(table({{"PID", Align::right}, {"GPU memory", Align::right}, {"Command"}}, rows));
  print_aside(styled(fmt::format("Next: {0} attach PID, or {0} explain --pid PID", options.command()), Style::muted));
}

class Attach : public Subcommand {
 public:
  Flags flags() override {
    Flags flags{.operands = {"[PID]", "The process. Without one, list those that use a GPU", &operands_}};
    live_.declare(flags);
    return flags;
  }

  int run(CommonOptions& options) override {
    if (operands_.size() > 1) fail("Name one process.");
    if (operands_.empty()) {
      list_processes(options);
      return exit_done;
    }
    const int pid = parse_process_id(operands_.front());
    return live_.run(options, [&](Interpreter& interpreter) { return attach_and_explain(interpreter, pid); });
  }

 private:
  LiveOptions live_;
  std::vector<std::string> operands_;
};

}  // namespace

std::unique_ptr<Subcommand> make_attach() { return std::make_unique<Attach>(); }

}  // namespace warpsight
