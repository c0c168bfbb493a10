#pragma once

// `save-scenario`: follows what the user does in a session, and writes it down.

#include <string>
#include <vector>

#include "base/files.hpp"
#include "debugger/commands/interpreter.hpp"
#include "debugger/scenario/deeds.hpp"

namespace warpsight::scenario {

// A scenario that does the same wherever the GPU puts its warps. Its paths are relative to `folder`.
std::string scenario_of(const std::vector<Deed>& deeds, const Path& folder);

// Starts keeping the interpreter's deeds, and gives it the command `save-scenario`.
void add_save_scenario(Interpreter& interpreter);

}  // namespace warpsight::scenario
