#pragma once

#include "debugger/unattended/run.hpp"

namespace warpsight {

// Runs the job until a kernel stores a NaN. With `request.debug`, it then runs it again in cuda-gdb, up to that store:
// cuda-gdb can't attach beside the Sanitizer API.
RunOutcome run_until_nan(const RunRequest& request, const nan::NanOptions& options, Scratch& scratch);

}  // namespace warpsight
