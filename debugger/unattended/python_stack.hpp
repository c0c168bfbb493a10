#pragma once

// Where a job's Python processes were when the driver aborted them, or when they hung. A sitecustomize module points
// Python's own faulthandler at a file for each.

#include <csignal>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/machine/machine.hpp"
#include "debugger/model/report.hpp"

namespace warpsight {

// Makes a Python process write its stack. Others ignore it.
constexpr int python_stack_signal = SIGURG;

// Puts the module into the folder, which must then come first in PYTHONPATH.
void install_python_hook(Scratch& folder);
std::string python_stack_path(const Scratch& folder, int process);

// Gives the report its launch site, if the file holds a stack.
void add_python_stacks(Report& report, std::string_view text);

}  // namespace warpsight
