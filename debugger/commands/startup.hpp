#pragma once

// What a front end does before it reads the first command.

#include <functional>
#include <string>
#include <vector>

#include "debugger/commands/interpreter.hpp"

namespace warpsight {

// One -ex command, or one command of a -x file.
struct ScriptedCommand {
  std::string text;
  std::string origin;  // "FILE:LINE", or empty.
  int file = 0;        // Which -x it comes from, counted from 1. After a failure, the rest of that file is skipped.
};

constexpr std::size_t max_script_size = 16 << 20;

// Runs ~/.cuda-gdbinit, if there is one. A failure ends the file, and is returned as a warning.
Outputs run_init_file(Interpreter& interpreter);

struct Startup {
  // Opens the program, dump, process or recording, and returns what to show. If it fails, the exit code is 2.
  std::function<Outputs()> open;
  std::vector<ScriptedCommand> commands;
};

}  // namespace warpsight
