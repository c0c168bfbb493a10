#pragma once

#include <vector>

#include "debugger/history/launch_match.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::history {

// Adds the allocation that the access was meant for, the names of tensors, and memory that was freed too early.
// `matches` are the launches that the report's kernel may be, and `parameters` its own, where they could be read.
void add_memory_findings(Report& report, const History& history, const std::vector<LaunchMatch>& matches,
                         std::string_view parameters, Sources& sources);

}  // namespace warpsight::history
