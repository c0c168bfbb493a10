#pragma once

// Refusing, with the cause and the cure, what cuda-gdb would fail at obscurely.

#include <string_view>

#include "debugger/machine/machine.hpp"

namespace warpsight {

// Fails if the process is gone, is a thread, or has a debugger already.
void check_attachable(Machine& machine, int pid);
// For when cuda-gdb has not attached. Finds out why, and fails with that.
[[noreturn]] void explain_failed_attach(Machine& machine, int pid);

// Fails unless it is HOST:PORT. To gdb, other forms name a serial device or a command to run.
void check_server_address(std::string_view address);

}  // namespace warpsight
