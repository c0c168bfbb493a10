#pragma once

// The report of a fault that got away: the GPU's state is lost, and only the host's side is known.

#include <string>
#include <vector>

#include "debugger/history/history.hpp"
#include "debugger/machine/ptrace.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"

namespace warpsight {

// `why` tells how it got away, and a way that works. `history` may be null.
Report report_missed_fault(int pid, const history::History* history, const Obstacle& why, Sources& sources);

// For a job that has used CUPTI or the Sanitizer API.
Obstacle obstacle_of_subscriber(const std::string& subscriber, const std::string& debug_command);

}  // namespace warpsight
