#pragma once

#include "debugger/targets/events.hpp"
#include "mi_client/record.hpp"

namespace warpsight::gdb {

// Reads a *stopped record, which gives a Halted or a ProcessEnded.
Event read_stop(const mi::Record& record);

// Reads bkpt={…}. `loaded` says whether there is a process or a dump.
BreakpointStatus read_breakpoint(mi::Value description, bool loaded);

}  // namespace warpsight::gdb
