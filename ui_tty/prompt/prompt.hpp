#pragma once

#include "debugger/commands/startup.hpp"

namespace warpsight {

// Runs the start-up, and then, unless `batch`, commands from standard input. Returns the exit code.
int run_prompt(Interpreter& interpreter, const Startup& startup, bool batch);

}  // namespace warpsight
