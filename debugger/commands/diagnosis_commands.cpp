#include "base/error.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/model/report.hpp"

namespace warpsight {
namespace {

Outputs explain_stop(const Call& call) {
  const bool json = call.arguments == "--json" || call.arguments == "-json";
  if (!json && !call.arguments.empty()) fail("'explain' takes --json, or nothing.");
  return {ReportShown{call.session.explain(), json}};
}

Outputs show_launcher(const Call& call) {
  auto& session = call.session;
  if (call.arguments == "-rerun") {
    session.set_environment("CUDA_LAUNCH_BLOCKING", "1");
    session.move(Motion::run);
    return call.interpreter.show_state();
  }
  if (!call.arguments.empty()) fail("'launcher' takes -rerun, or nothing.");
  const auto site = session.explain()->launch_site;
  if (!site && !session.has_process()) fail("Unknown: a GPU dump holds no host stack.");
  if (!site)
    fail(
        "Unknown: the host has moved on since the launch. 'launcher -rerun' runs the program again with blocking "
        "launches.");
  Outputs outputs{Backtrace{site->host_frames}};
  if (!site->python_frames.empty()) append(outputs, {Message{"Python:"}, Backtrace{site->python_frames}});
  return outputs;
}

}  // namespace

std::vector<CommandSpec> diagnosis_commands() {
  return {
      {.name = "explain",
       .usage = "[--json]",
       .summary = "Say what went wrong, or who waits for whom",
       .run = explain_stop,
       .keywords = {"--json"}},
      {.name = "launcher",
       .usage = "[-rerun]",
       .summary = "The host stack that launched this kernel",
       .examples = {{"launcher -rerun", "Run again with blocking launches, so that it can be known"}},
       .effect = Effect::runs,
       .run = show_launcher,
       .keywords = {"-rerun"}},
  };
}

}  // namespace warpsight
