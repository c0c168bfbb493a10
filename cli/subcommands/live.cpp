#include "cli/subcommands/live.hpp"

#include "debugger/recording/recorder.hpp"
#include "debugger/scenario/journal.hpp"

namespace warpsight {

void LiveOptions::declare(Flags& flags) {
  interactive_.declare(flags);
  flags.flags.push_back({"--record", "FILE", "Keep the whole session in FILE, for 'warpsight replay'", &record_});
  flags.flags.push_back(
      {"--no-history", "", "Put no library into the program, and so keep no list of its launches", &no_history_});
}

int LiveOptions::run(CommonOptions& options, const std::function<Outputs(Interpreter&)>& open) const {
  const SessionOptions plain{
      .machine = options.machine(), .source_mappings = options.source_mappings(), .keeps_history = !no_history_};
  const auto recorder = record_.empty() ? nullptr : std::make_unique<recording::Recorder>(record_);
  Session session(recorder ? recorder->tap(plain) : plain);
  Interpreter interpreter(session);
  scenario::add_save_scenario(interpreter);
  if (recorder) recorder->watch(interpreter);
  const int code = interactive_.run(interpreter, [&] {
    auto outputs = open(interpreter);
    if (recorder) recorder->capture();
    return outputs;
  });
  if (recorder) recorder->finish();
  return code;
}

}  // namespace warpsight
