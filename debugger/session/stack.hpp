#pragma once

#include <string>
#include <vector>

#include "debugger/session/session.hpp"

namespace warpsight {

constexpr int default_stack_limit = 2000;

// Innermost first, inlined calls included. An index is the level that select_frame() takes.
std::vector<Frame> stack_of(Session& session, const Focus& focus, int limit = default_stack_limit);

// Fetched together. Empty for a thread whose stack can't be read.
std::vector<std::vector<Frame>> stacks_of(Session& session, const std::vector<GpuFocus>& threads);

// Past what nvcc puts between a <<<launch>>> and the driver, the last of which bears the kernel's own name. The start,
// if the stack is not inside a launch.
std::vector<Frame>::const_iterator skip_launch_frames(const std::vector<Frame>& stack);

struct HostThread {
  HostFocus focus;
  std::string name;
  Frame frame;
  std::optional<std::uint64_t> system_id;  // The kernel's number for it.
};

std::vector<HostThread> host_threads(Session& session);

// The source line of a function, "FILE:LINE" or "*ADDRESS", as gdb resolves it. Empty: main.
Frame resolve_location(Session& session, const std::string& location);

// The names of the program's source files.
std::vector<std::string> source_files(Session& session);

}  // namespace warpsight
