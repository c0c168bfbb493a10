#pragma once

// What `warpsight PROGRAM`, `attach` and `replay` share: the choice between console, prompt and batch.

#include <functional>
#include <string>
#include <vector>

#include "debugger/commands/interpreter.hpp"
#include "ui_tty/cli/common_options.hpp"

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

class InteractiveOptions {
 public:
  // -ex, -x, --batch and --plain.
  void declare(Flags& flags);
  // Runs the session to its end, closes it, and returns the exit code.
  int run(Interpreter& interpreter, std::function<Outputs()> open) const;

 private:
  std::vector<ScriptedCommand> commands_;
  bool batch_ = false;
  bool plain_ = false;
};

}  // namespace warpsight
