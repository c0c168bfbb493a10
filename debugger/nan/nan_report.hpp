#pragma once

#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"
#include "debugger/nan/host_facts.hpp"
#include "debugger/nan/judge.hpp"

namespace warpsight::nan {

// It asks the held process more, so the thread must still be held.
Report nan_report(LaunchedKernel& kernel, const StoredNan& found, Modules& modules, HostFacts& host, Sources& sources);

}  // namespace warpsight::nan
