#pragma once

// Giving cuda-gdb something to debug: a program, a dump, a running process or a server.

#include <string>

#include "debugger/targets/link.hpp"

namespace warpsight::gdb {

enum class ProgramFile { with_debug_information, without_debug_information, not_a_program };

ProgramFile load_program(Link& link, const std::string& path);
// Whether the loaded program has GPU code in it.
bool program_has_kernels(Link& link);

// The path must need no quoting: versions of cuda-gdb differ in how they would read the quotes.
StopCause load_dump(Link& link, const std::string& path);
// Of the GPU alone. Unless `whole`, it leaves out global and constant memory.
void write_dump(Link& link, const std::string& path, bool whole);

// Runs a command such as `set` or `handle`, of one line or several, and returns what it printed.
std::string apply_setting(Link& link, const Context& context, const std::string& lines);

// Starts a new cuda-gdb on that process, and returns whether it has attached. Its stop arrives as an event.
bool attach(Link& link, int pid);
// Connects to a cuda-gdbserver at HOST:PORT. On failure, cuda-gdb is closed.
void connect(Link& link, const std::string& address);

}  // namespace warpsight::gdb
