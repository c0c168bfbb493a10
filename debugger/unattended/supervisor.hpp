#pragma once

// Watches a job from its start to its end, and deals with each process that faults or hangs.

#include "debugger/unattended/run.hpp"

namespace warpsight {

RunOutcome supervise_job(const RunRequest& request, Scratch& scratch);

}  // namespace warpsight
