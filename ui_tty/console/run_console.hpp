#pragma once

#include "debugger/commands/startup.hpp"

namespace warpsight {

// Whether standard input and output are a terminal that the console can draw on.
bool console_is_possible();

// Runs the full-screen console until the user quits or a signal ends it, and returns the exit code. It fails, with the
// terminal restored, if Startup::open does. The caller closes the session.
int run_console(Interpreter& interpreter, const Startup& startup);

}  // namespace warpsight
