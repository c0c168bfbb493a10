#pragma once

// What the user has done in a session, kept so that `save-scenario` can write it down.

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "debugger/commands/interpreter.hpp"

namespace warpsight::scenario {

// One command that succeeded.
struct Deed {
  std::string command;  // With its full name.
  Target target;        // These are as it left them.
  Focus focus;
  std::optional<Stop> stop;  // If it ran the program to one, or opened a dump.
  std::optional<Exited> exit;
  std::optional<Duration> interrupted_after;
  std::optional<Breakpoint> new_breakpoint;
  std::vector<PrintedValue> values;
  std::vector<FoldedValues> lane_values;
  std::string last_output;  // At an exit, the end of what the program printed.
};

// A scenario that does the same wherever the GPU puts its warps. Its paths are relative to `folder`.
std::string scenario_of(const std::vector<Deed>& deeds, const Path& folder);

// Starts keeping the interpreter's deeds, and gives it the command `save-scenario`.
void add_save_scenario(Interpreter& interpreter);

}  // namespace warpsight::scenario
