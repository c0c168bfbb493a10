#pragma once

// Adds to a report what only the host knows.

#include <optional>

#include "debugger/history/history.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight::history {

// Lets `sources` find the kernels that were compiled at run time. Call it before diagnose().
void add_sources(const History& history, Sources& sources);

// Which launch the grid is. Where several launches fit, it holds only what they have in common.
std::optional<LaunchSite> find_launch(const History& history, const Grid& grid, Snapshot* snapshot, Sources& sources);

// For a fault or a hang: the launch site, the allocation, the names of tensors, and causes such as freed memory.
// `snapshot` is the one that the report was made from. It may be null, as for a report from compute-sanitizer. A report
// with no grid gets the launches that had not finished.
void annotate(Report& report, const History& history, Snapshot* snapshot, Sources& sources);

}  // namespace warpsight::history
