#pragma once

// For running the user's command under another program, or on another machine.

#include <string>

#include "debugger/machine/machine.hpp"

namespace warpsight {

// Fails unless it is a program there. The one that starts it would say so less clearly, and with a status of its own.
void require_program(Machine& machine, const std::string& program);

// Passes our standard input, and the signals that would end us, to a process until it has exited.
void relay_until_exit(Process& process);

}  // namespace warpsight
