#pragma once

// The syntax of gdb's command language: names, blocks that close with `end`, and continued lines.

#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

// Removes a command's name from the start of `text`. As in gdb, it ends at the first letter that can't be in one:
// "p/x", "p*ptr", "b.".
std::string_view take_command_word(std::string_view& text);

// Whether the line starts a block: define, commands, if, while, python and the like.
bool opens_block(std::string_view line);

// One line, or a whole block with its `end`.
struct ScriptLine {
  std::string text;
  int number = 0;           // Of its first line, from 1.
  bool unfinished = false;  // The script ends before the block does.
};

// Lines may end in LF, CRLF or CR, and a backslash continues one. Blank lines and comments between commands are left
// out.
std::vector<ScriptLine> split_script(std::string_view script);

// The arguments of a user-defined command. Quotes hold one together, and stay part of it.
std::vector<std::string> split_arguments(std::string_view text);
// Replaces $argc, $arg0, $arg1 and so on. Fails if one is missing.
std::string with_arguments(std::string_view line, const std::vector<std::string>& arguments);

}  // namespace warpsight
