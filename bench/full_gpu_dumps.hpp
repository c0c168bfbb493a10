#pragma once

// The dumps of a full GPU are too large to ship, so they are made here where there is a GPU, or else named by
// WARPSIGHT_BENCH_DUMPS: a folder with full_fault_O.core and full_hang_O.core, packed or not.

#include <optional>
#include <string>

#include "base/files.hpp"

namespace warpsight::bench {

// Runs the shell script in `folder`, with dumps turned on and examples/faults.cu built as "$0".
void run_with_dumps(const std::string& script, const std::string& flags, const Path& folder);
// Each is made once in a run. Empty where there is neither a GPU nor such a file.
std::optional<Path> full_gpu_dump(const std::string& name);

}  // namespace warpsight::bench
