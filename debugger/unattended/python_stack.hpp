#pragma once

// Where a Python process is, when neither the library nor its memory tells: the driver has aborted it, or it is older
// than Python 3.11. A sitecustomize module points Python's own faulthandler at a file for each process.

#include <string>
#include <string_view>
#include <vector>

#include "debugger/machine/machine.hpp"
#include "debugger/model/report.hpp"
#include "debugger/unattended/job.hpp"

namespace warpsight {

// Puts the module into the folder, which must then come first in PYTHONPATH.
void install_python_hook(Scratch& folder);
std::string python_stack_path(const Scratch& folder, int process);

// Has a running process write its stacks, and returns that of its main thread. Empty if it lacks the module.
std::vector<Frame> request_python_stack(Machine& machine, const Scratch& folder, Job& job, int process);

// Gives the report its launch site, if the file holds a stack.
void add_python_stacks(Report& report, std::string_view text);

}  // namespace warpsight
