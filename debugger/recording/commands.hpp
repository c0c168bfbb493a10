#pragma once

// What commands do, as far as a recording cares.

#include <string>
#include <string_view>

namespace warpsight {
class Interpreter;
}

namespace warpsight::recording {

// "-break-insert", or for a console command its first word.
std::string operation_of(std::string_view action);
// The line that an MI command gives to gdb's console, or empty.
std::string console_line(std::string_view command);

// A prompt command with its name in full: "c 3" is "continue 3". Empty for a comment.
std::string canonical_command(const Interpreter& interpreter, std::string_view text);
// Blanks, and the order of a breakpoint's coordinates, make no difference.
bool is_same_command(std::string first, std::string second);
// Whether such a command bears on how the program runs, though cuda-gdb sees at most a setting of it.
bool always_steers(std::string_view command);

}  // namespace warpsight::recording
