#pragma once

#include <vector>

#include "debugger/history/launch_match.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::history {

// For a failed bounds check in a kernel of torch.compile: the operation, and the model's line. The report has its
// launch site already.
void add_model_line(Report& report, const History& history, const LaunchMatch& launch, Sources& sources);

}  // namespace warpsight::history
