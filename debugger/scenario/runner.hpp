#pragma once

// Runs one scenario once, in a session of its own: live, or against a recording.

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "debugger/commands/output.hpp"
#include "debugger/scenario/scenario.hpp"
#include "debugger/session/session.hpp"

namespace warpsight::scenario {

constexpr Duration default_limit = std::chrono::seconds(60);

struct RunOptions {
  SessionOptions session;
  Duration limit = default_limit;  // For each step, until a `timeout` line changes it.
  bool build = true;
  std::optional<Path> record_to;
  bool record_briefly = false;  // Record the full state only at a failure.
  std::optional<Path> replay_from;
  // A command's outputs as the prompt would print them.
  std::function<std::string(const Outputs&)> render;
};

struct Failure {
  int line = 0;
  std::string step;
  std::string expected;
  std::string actual;
  Outputs surroundings;  // The source around the stop, and its report.
};

struct RunResult {
  std::size_t checks = 0;  // Expectations met.
  std::optional<Failure> failure;
  std::string program_output;
};

class Runner {
 public:
  // It changes into the scenario's folder while it runs, so paths in `options` must be absolute. It ends at the first
  // failure. Fails only if the recording can't be read or written.
  RunResult run(const Scenario& scenario, const RunOptions& options);

 private:
  std::set<std::string> finished_builds_;  // Scenarios of one folder often share a build.
};

bool has_gpu(Machine& machine);

}  // namespace warpsight::scenario
