#pragma once

// Diagnosing a stop, and turning the user towards what the report is about.

#include <memory>

#include "debugger/model/report.hpp"
#include "debugger/session/focus_control.hpp"

namespace warpsight {

// Whether the host waits for each kernel to end. Only then does its stack show who launched the running one.
enum class LaunchMode { asynchronous, blocking };

bool is_failure(StopKind kind);

std::shared_ptr<Report> diagnose_stop(Session& session, const StopCause& cause, const ProgressFinding& progress,
                                      LaunchMode launches);

// Gives the stop its report, and moves it and the focus to the guilty thread and the user's own frame.
void add_report(Stop& stop, std::shared_ptr<const Report> report, GpuState& gpu, FocusControl& focus);

// For a stop of a recording, which keeps what the diagnosis was made from. Null, with a notice, if it comes out as
// another kind.
std::shared_ptr<const Report> diagnose_again(Session& session, const SessionImage& image);

}  // namespace warpsight
