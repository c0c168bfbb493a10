#include "debugger/scenario/suite.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/recording/event_file.hpp"
#include "debugger/remote/remote_machine.hpp"

namespace warpsight::scenario {
namespace {

namespace fs = std::filesystem;

Path own_recording(const Scenario& scenario) {
  return Path(scenario.path).replace_extension(recording::recording_extension);
}

bool opens_only_dumps(const Scenario& scenario) {
  const auto count = [&](std::string_view name) {
    return std::ranges::count_if(scenario.steps, [&](const Step& step) {
      std::string_view text = step.text;
      return take_word(text) == name;
    });
  };
  return !scenario.needs_gpu && count("open") > 0 && count("file") + count("run") + count("r") == 0;
}

// Finds NAME.recording, or else NAME with any extension. A scenario that only opens dumps needs no recording.
std::optional<Path> recording_to_replay(const Scenario& scenario) {
  const auto own = own_recording(scenario);
  if (exists(own)) return fs::absolute(own);
  for (const auto& entry : fs::directory_iterator(fs::absolute(own).parent_path())) {
    if (entry.path().stem() == own.stem() && recording::is_recording(entry)) return entry.path();
  }
  if (opens_only_dumps(scenario)) return std::nullopt;
  fail("There is no {}. Make it on a machine with a GPU: warpsight test --update-recordings {}", own.string(),
       shell_quote(scenario.path.string()));
}

void refuse_to_replace_other_file(const Path& path) {
  if (is_regular_file(path) && !fs::is_empty(path) && !recording::is_recording(path)) {
    fail("{} exists and is not a recording, so it is left alone.", path.string());
  }
}

}  // namespace

std::optional<Path> Suite::recording_to_keep(const Scenario& scenario, bool failed) const {
  auto name = own_recording(scenario).filename();
  if (options_.record) return is_directory(*options_.record) ? *options_.record / name : *options_.record;
  if (options_.update_recordings && !failed) return own_recording(scenario);
  if (options_.replay || !failed || (options_.repeat == 1 && !options_.update_recordings)) return std::nullopt;
  return name.replace_extension(fmt::format(".failed{}", recording::recording_extension));
}

void Suite::repeat(const Scenario& scenario, Outcome& outcome) {
  auto options = options_.run;
  if (options_.replay) options.replay_from = recording_to_replay(scenario);
  // An earlier recording is replaced only by a finished one, except the one that the user named.
  const TemporaryFolder scratch;
  const auto wanted = recording_to_keep(scenario, false);
  if (wanted) refuse_to_replace_other_file(*wanted);
  if (recording_to_keep(scenario, true)) options.record_to = options_.record ? fs::absolute(*wanted) : scratch / "run";
  while (outcome.runs < options_.repeat && !outcome.last_run.failure) {
    ++outcome.runs;
    options.record_briefly = !wanted || outcome.runs < options_.repeat;
    outcome.last_run = runner_.run(scenario, options);
  }
  const auto kept = recording_to_keep(scenario, outcome.last_run.failure.has_value());
  if (kept && !options_.record) {
    refuse_to_replace_other_file(*kept);
    write_file_atomically(*kept, read_file(*options.record_to));
  }
  outcome.recording = kept;
}

Outcome Suite::run(const Scenario& scenario) {
  const auto start = Clock::now();
  Outcome outcome{.path = scenario.path};
  try {
    if (scenario.needs_gpu && !options_.replay) {
      if (!has_gpu_) has_gpu_ = has_gpu(*options_.run.session.machine);
      if (!*has_gpu_ && options_.require_gpu) fail("It needs a GPU, and there is none.");
      if (!*has_gpu_) return {.path = scenario.path, .verdict = Verdict::skipped, .reason = "needs a GPU"};
    }
    remote::work_in(*options_.run.session.machine,
                    {fs::absolute(scenario.path).parent_path(), "." / scenario.path.parent_path()});
    repeat(scenario, outcome);
  } catch (const std::runtime_error& error) {
    outcome.mistakes.push_back({0, error.what()});
  }
  outcome.verdict = outcome.last_run.failure       ? Verdict::failed
                    : !outcome.mistakes.empty()    ? Verdict::unusable
                    : outcome.last_run.checks == 0 ? Verdict::unchecked
                                                   : Verdict::passed;
  outcome.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return outcome;
}

}  // namespace warpsight::scenario
