#pragma once

#include "debugger/commands/startup.hpp"

namespace warpsight {

struct PromptOptions {
  bool batch = false;  // Leave after the start-up commands, without reading any from standard input.
  bool json = false;   // Print one line of JSON for each command, and nothing else on standard output.
};

// Runs the start-up commands, then those from standard input. Returns the exit code.
int run_prompt(Interpreter& interpreter, const Startup& startup, PromptOptions options);

}  // namespace warpsight
