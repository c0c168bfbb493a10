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
};

struct Startup {
  // Opens the program, dump, process or recording, and returns what to show. If it fails, the exit code is 2.
  std::function<Outputs()> open;
  std::vector<ScriptedCommand> commands;
};

}  // namespace warpsight
