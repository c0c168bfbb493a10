#pragma once

// What cuda-gdb reports without being asked, as values.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "debugger/model/state.hpp"

namespace warpsight {

// What made the GPU stop, as far as cuda-gdb says.
struct StopCause {
  std::optional<GpuFocus> focus;
  std::optional<std::uint32_t> exception;
  std::optional<Address> error_pc;
  bool broken = false;  // The focused warp is held by a breakpoint, a step or a trap.
};

namespace gdb {

// One breakpoint, watchpoint, catchpoint or dprintf, as cuda-gdb has it.
struct BreakpointStatus {
  int number = 0;
  std::string type;  // "breakpoint", "hw watchpoint", "dprintf"
  std::string location;
  std::string condition;
  bool enabled = true;
  bool temporary = false;
  int hits = 0;
  int ignore_count = 0;
  std::vector<std::string> script;  // Commands that cuda-gdb runs itself at a hit.
  std::vector<Frame> places;        // Without those that cuda-gdb invents for a kernel that is not loaded yet.
};

struct Resumed {};
// The program has stopped, perhaps for a reason that is of no interest to the user.
struct Halted {
  Stop stop;  // Its focus is NoFocus if cuda-gdb named no thread.
  StopCause cause;
  bool deletes_breakpoint = false;  // gdb deletes a temporary breakpoint at once, but says so only later.
};
struct ProcessEnded {
  std::optional<int> code;
  std::string signal;
};
// The command that resumed the program has failed after all.
struct ResumeFailed {
  std::string message;
};
struct ProcessStarted {
  int pid = 0;
};
struct BreakpointChanged {
  BreakpointStatus status;
};
struct BreakpointDeleted {
  int number = 0;
};
// A line that gdb printed outside any command, unless it only announces one of the other events.
struct LinePrinted {
  std::string text;
  bool warning = false;
};
struct ProgramPrinted {
  std::string_view bytes;
};
struct Died {
  std::string how;
};

using Event = std::variant<Resumed, Halted, ProcessEnded, ResumeFailed, ProcessStarted, BreakpointChanged,
                           BreakpointDeleted, LinePrinted, ProgramPrinted, Died>;

}  // namespace gdb
}  // namespace warpsight
