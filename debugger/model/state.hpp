#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "debugger/model/focus.hpp"
#include "debugger/model/frame.hpp"

namespace warpsight {

struct LaunchedKernel;
struct Report;

enum class StopKind {
  breakpoint,
  launch,  // At a kernel's first instruction, by `break launch`.
  watchpoint,
  step,  // next, step, stepi, until and finish.
  trap,  // __trap() or __brkpt().
  assertion,
  fault,  // Any other GPU exception. The program can't go on.
  interrupt,
  signal,
  api_error,
  opened,  // A dump with none of the above in it, or a process just attached to.
};

// "breakpoint", "trap", "assert", "fault", "api_error"…
std::string_view name_of(StopKind kind);

// Which of the process's launches a kernel is, counting from 1. A graph's replay counts as one.
struct LaunchNumber {
  // They differ where several queued launches have the same kernel, shape and arguments, and can't be told apart.
  std::uint64_t least = 0;
  std::uint64_t greatest = 0;
  std::optional<std::uint64_t> of_kernel;  // Among the launches of this kernel.
};

struct Stop {
  StopKind kind = StopKind::step;
  Focus focus;  // For a fault or a trap, the guilty thread where it is known.
  Frame place;  // For a fault or a trap, the instruction's innermost frame in the user's code.
  std::optional<int> breakpoint;
  std::string detail;  // The signal, the API call's error, a watchpoint's values, the value that `finish` returned.
  std::shared_ptr<const Report> report;            // At a fault, a trap, an interrupt of GPU work, and in a dump.
  std::optional<LaunchNumber> launch;              // In a kernel, if the job has a history.
  std::shared_ptr<const LaunchedKernel> finished;  // On the host, by `break launch … done`.
};

struct NotStarted {};
struct Running {};
struct Stopped {
  Stop stop;
};
struct Exited {
  std::optional<int> code;  // Empty when a signal ended it.
  std::string signal;
  std::vector<Stop> passed_traps;  // The first few that the program was resumed from.
  std::size_t passed_trap_count = 0;
};
// cuda-gdb has died. The next command starts another.
struct Lost {
  std::string how;
};

using RunState = std::variant<NotStarted, Running, Stopped, Exited, Lost>;

// What is being debugged.
struct NoTarget {};
struct ProgramTarget {
  std::string path;
};
struct DumpTarget {
  std::string path;
};
struct AttachedTarget {
  int pid = 0;
};
struct ServerTarget {
  std::string address;  // A cuda-gdbserver's HOST:PORT.
  std::string program;
};

using Target = std::variant<NoTarget, ProgramTarget, DumpTarget, AttachedTarget, ServerTarget>;

}  // namespace warpsight
