#pragma once

#include "debugger/commands/interpreter.hpp"

namespace warpsight {

// How a front end starts on a running process. Returns what to show.
Outputs attach_and_explain(Interpreter& interpreter, int pid);

}  // namespace warpsight
