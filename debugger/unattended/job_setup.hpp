#pragma once

// Decides how a job's faults will be caught, and makes the environment that it takes.

#include <optional>
#include <string>

#include "debugger/machine/ptrace.hpp"
#include "debugger/unattended/run.hpp"

namespace warpsight {

// Every job gets the variables for the driver's dumps. Where a debugger can attach, the library in each process swaps
// them for waiting at the exception. So a process that has lost the library never waits unseen.
struct JobSetup {
  Invocation invocation;
  std::string history_folder;                  // Empty without the library.
  std::optional<Obstacle> obstacle_to_attach;  // It rules out hang reports too.
  std::optional<Obstacle> obstacle_to_live;    // Why faults are read from the driver's dumps.
  bool wants_whole_dumps = false;
};

// The library that keeps the history. Returns why the job goes without it, if it does.
std::optional<Obstacle> add_library(const RunRequest& request, Scratch& scratch, JobSetup& setup);

// Fails if what was asked for is impossible on that machine.
JobSetup prepare_job(const RunRequest& request, Scratch& scratch);

}  // namespace warpsight
