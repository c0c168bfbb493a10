#pragma once

// The commands, one family a file, and what the families share.

#include <vector>

#include "debugger/commands/interpreter.hpp"

namespace warpsight {

std::vector<CommandSpec> target_commands();
std::vector<CommandSpec> running_commands();
std::vector<CommandSpec> breakpoint_commands();
std::vector<CommandSpec> focus_commands();
std::vector<CommandSpec> source_commands();
std::vector<CommandSpec> value_commands();
std::vector<CommandSpec> register_commands();
std::vector<CommandSpec> memory_commands();
std::vector<CommandSpec> diagnosis_commands();
std::vector<CommandSpec> tool_commands();
std::vector<CommandSpec> help_commands();

// A Message, or nothing for blank text.
Outputs said(std::string_view text);
// The frame's line, or why it can't be shown.
Outputs source_line_of(Interpreter& interpreter, const Frame& frame);
Frame selected_frame(Session& session);
// The file that a bare line number means: the one last listed, else the selected frame's, else main's.
std::string current_file(Interpreter& interpreter);
Outputs show_displays(Interpreter& interpreter);
// Removes `flag` from the start of the arguments, if it is there.
bool take_flag(std::string_view& arguments, std::string_view flag);
// A file name as typed, or in quotes.
std::string path_in(std::string_view arguments, std::string_view usage);
// "1 3-5". Fails on anything else.
std::vector<int> numbers_in(std::string_view arguments);

void append(Outputs& outputs, Outputs more);

}  // namespace warpsight
