#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debugger/model/coordinates.hpp"
#include "debugger/model/frame.hpp"

namespace warpsight {

struct BreakpointRequest {
  enum class Kind {
    code,    // `location` is as in gdb: "faults.cu:19", "saxpy", "*0x7f00".
    launch,  // `location` is a shell pattern for kernel names. Empty: every kernel.
    other,   // A watchpoint, catchpoint or dprintf, made by a command that went through to cuda-gdb.
  };

  Kind kind = Kind::code;
  std::string location;
  std::string condition;
  std::optional<BlockIndex> block;
  std::optional<ThreadIndex> thread;
  bool temporary = false;
  bool enabled = true;
  // For Kind::launch: only the Nth that matches, counting from the start of the process; and its end, not its start.
  std::optional<std::uint64_t> launch_number;
  bool when_done = false;
  bool watches_gpu = false;  // For Kind::other: it is warpsight's own watchpoint on GPU memory.

  bool counts_launches() const { return launch_number || when_done; }

  bool operator==(const BreakpointRequest&) const = default;
};

// What follows `break`: "faults.cu:114 block 4000 thread 7 if i > 0", "launch sax*". Fails on bad coordinates.
BreakpointRequest parse_breakpoint(std::string_view text);
// What follows `break launch`: "gate number 8 done".
std::string launch_arguments(const BreakpointRequest& request);
// The command that sets it: "tbreak faults.cu:19 thread (15,0,0)".
std::string command_for(const BreakpointRequest& request);

struct Breakpoint {
  int number = 0;
  BreakpointRequest request;
  std::string type;           // For Kind::other, gdb's word: "hw watchpoint".
  std::vector<Frame> places;  // Where it really is. Empty while its code isn't loaded.
  bool was_placed = false;    // In some process, if not now.
  int hits = 0;
  int ignore_count = 0;
  std::vector<std::string> commands;
};

}  // namespace warpsight
