#pragma once

// The `save-scenario` command, and the journal of a session's commands that it writes from.

#include <string>
#include <vector>

#include "base/files.hpp"
#include "debugger/commands/interpreter.hpp"
#include "debugger/scenario/journal_entry.hpp"

namespace warpsight::scenario {

// A scenario that does the same wherever the GPU puts its warps. Its paths are relative to `folder`.
std::string scenario_of(const std::vector<JournalEntry>& entries, const Path& folder);

// Starts a journal of the interpreter's commands, and gives it the command `save-scenario`.
void add_save_scenario(Interpreter& interpreter);

}  // namespace warpsight::scenario
