#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/scenario/suite.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/views/output_view.hpp"
#include "ui_tty/views/scenario_view.hpp"

namespace warpsight {
namespace {

using scenario::Outcome;
using scenario::Scenario;
using scenario::Verdict;

std::string as_printed(const Outputs& outputs) {
  std::string text;
  for (const auto& output : outputs) text += render(output_text(output), false);
  return text;
}

class Test : public Subcommand {
 public:
  Flags flags() override {
    return {
        {{"--junit", "FILE", "Also write the results as JUnit XML", &junit_},
         {"--replay", "", "Run each against its recording, NAME.recording, with no GPU or cuda-gdb", &suite_.replay},
         {"--update-recordings", "", "Write NAME.recording beside each that passes", &suite_.update_recordings},
         {"--no-history", "", "Put no library into the programs, and so keep no list of their launches", &no_history_},
         {"--record", "FILE", "Record the run in FILE. For several scenarios, name a folder", &record_},
         {"--repeat", "N", "Run each up to N times, and keep the first failing run's recording", &suite_.repeat},
         {"--timeout", "DURATION", "The limit of each step, where a scenario sets none (60s)", &timeout_},
         {"--no-build", "", "Leave out the 'build' lines", &no_build_},
         {"--require-gpu", "", "Make it an error, not a skip, to need a GPU and have none", &suite_.require_gpu}},
        {"SCENARIO_OR_FOLDER…", "Scenario files, and folders to search for *.scenario", &inputs_}};
  }

  int run(CommonOptions& options) override {
    if (inputs_.empty()) fail("Name a scenario file or a folder of them. See 'warpsight test --help'.");
    std::vector<Scenario> scenarios;
    for (const auto& path : scenario::find_scenarios(inputs_)) scenarios.push_back(scenario::read_scenario(path));
    configure(options, scenarios);
    // Finds out now, and not after an hour, that the file can't be written. It also replaces an earlier run's results.
    std::error_code ignored;
    if (!junit_.empty() && !std::filesystem::is_other(junit_, ignored))
      write_file_atomically(junit_, junit_document({}));

    int signal = 0;
    if (std::ranges::all_of(scenarios, [](const auto& scenario) { return scenario.mistakes.empty(); })) {
      signal = run_all(scenarios);
    } else {
      refuse(scenarios);
    }
    if (!junit_.empty()) write_file_atomically(junit_, junit_document(outcomes_));
    if (signal != 0) return ExitStatus{.signal = signal}.shell_code();
    if (std::ranges::count(outcomes_, Verdict::unusable, &Outcome::verdict) > 0) return exit_bad_input;
    return std::ranges::count(outcomes_, Verdict::failed, &Outcome::verdict) > 0 ? exit_failed : exit_done;
  }

 private:
  void configure(CommonOptions& options, const std::vector<Scenario>& scenarios) {
    if (suite_.repeat < 1) fail("--repeat takes a count of 1 or more.");
    if ((suite_.replay ? 1 : 0) + (suite_.update_recordings ? 1 : 0) + (record_.empty() ? 0 : 1) > 1) {
      fail(
          "Give only one of --replay, --update-recordings and --record. --replay reads NAME.recording, beside each "
          "scenario.");
    }
    if (!record_.empty()) suite_.record = record_;
    if (suite_.record && scenarios.size() > 1) check_recording_folder(scenarios);
    if (!timeout_.empty()) suite_.run.limit = parse_duration(timeout_);
    suite_.run.build = !no_build_;
    suite_.run.render = as_printed;

    // Scenarios run in their own folders, but these paths were typed in this one.
    auto& session = suite_.run.session;
    session.keeps_history = !no_history_;
    session.machine = options.machine();
    session.source_mappings = options.source_mappings();
    if (!session.machine->is_local()) return;
    for (auto& mapping : session.source_mappings) mapping.to = std::filesystem::absolute(mapping.to);
    if (const auto gdb = session.machine->find_tool("cuda-gdb"); gdb && contains(*gdb, "/")) {
      session.machine->choose_tool("cuda-gdb", std::filesystem::absolute(*gdb));
    }
  }

  void check_recording_folder(const std::vector<Scenario>& scenarios) const {
    if (!is_directory(*suite_.record)) {
      fail("There are {}, so --record needs a folder, and {} is not one.", counted(scenarios.size(), "scenario"),
           record_);
    }
    std::set<Path> names;
    for (const auto& scenario : scenarios) {
      if (!names.insert(scenario.path.stem()).second) {
        fail("Two scenarios are named {}, so one folder can't hold their recordings.", scenario.path.stem().string());
      }
    }
  }

  void refuse(const std::vector<Scenario>& scenarios) {
    for (const auto& scenario : scenarios) {
      outcomes_.push_back({.path = scenario.path,
                           .verdict = scenario.mistakes.empty() ? Verdict::skipped : Verdict::unusable,
                           .reason = "another scenario has a mistake",
                           .mistakes = scenario.mistakes});
      print_aside(mistakes_text(outcomes_.back()));
    }
    print_aside(styled("Nothing was run."));
  }

  // Returns the signal that cut it short, or 0.
  int run_all(const std::vector<Scenario>& scenarios) {
    scenario::Suite suite(suite_);
    const Future<int> ending;
    const SignalWatch signals({SIGINT, SIGTERM, SIGHUP}, [&](int signal) { ending.set(signal); });
    Tasks tasks;
    tasks.spawn([&] {
      try {
        for (const auto& scenario : scenarios) report(suite.run(scenario));
        ending.set(0);
      } catch (const std::exception&) {
        ending.set_failure(std::current_exception());
      }
    });
    const int signal = ending.get();
    tasks.cancel();
    while (outcomes_.size() < scenarios.size()) {
      report({.path = scenarios[outcomes_.size()].path, .verdict = Verdict::skipped, .reason = "interrupted"});
    }
    print(tally_text(outcomes_));
    return signal;
  }

  void report(Outcome outcome) {
    print(outcome_text(outcome));
    print_aside(mistakes_text(outcome));
    outcomes_.push_back(std::move(outcome));
  }

  std::vector<std::string> inputs_;
  std::string junit_;
  std::string record_;
  bool no_history_ = false;
  std::string timeout_;
  bool no_build_ = false;
  scenario::SuiteOptions suite_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

std::unique_ptr<Subcommand> make_test() { return std::make_unique<Test>(); }

}  // namespace warpsight
