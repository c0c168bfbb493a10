#pragma once

// What `warpsight test` does with each scenario: skip it, repeat it, and keep the right recording.

#include <optional>
#include <string>

#include "debugger/scenario/runner.hpp"

namespace warpsight::scenario {

struct SuiteOptions {
  RunOptions run;  // The suite sets its recording paths for each scenario.
  int repeat = 1;
  bool replay = false;
  bool update_recordings = false;
  bool require_gpu = false;
  std::optional<Path> record;  // A file, or a folder to hold one for each scenario.
};

enum class Verdict {
  passed,
  unchecked,  // It ran, but has no expectation.
  skipped,
  failed,
  unusable,  // It has mistakes, or its recording can't be read or written.
};

struct Outcome {
  Path path;
  Verdict verdict = Verdict::passed;
  std::string reason;  // For a skip.
  std::vector<Mistake> mistakes;
  RunResult last_run;
  int runs = 0;
  double seconds = 0;
  std::optional<Path> recording;  // The one that was kept.
};

class Suite {
 public:
  explicit Suite(SuiteOptions options) : options_(std::move(options)) {}

  Outcome run(const Scenario& scenario);

 private:
  void repeat(const Scenario& scenario, Outcome& outcome);
  std::optional<Path> recording_to_keep(const Scenario& scenario, bool failed) const;

  SuiteOptions options_;
  Runner runner_;
  std::optional<bool> has_gpu_;
};

}  // namespace warpsight::scenario
