#pragma once

#include <vector>

#include "debugger/session/stack.hpp"

namespace warpsight {

// A host thread's Python stack, innermost first, read from the interpreter's memory: a process that has faulted can't
// run code, and Python seldom comes with debug information. Empty unless it is CPython 3.11 to 3.14 with the GIL.
std::vector<Frame> python_frames(Session& session, const HostThread& thread);

}  // namespace warpsight
