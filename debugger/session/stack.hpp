#pragma once

#include <string>
#include <vector>

#include "debugger/history/launch_frames.hpp"
#include "debugger/session/session.hpp"
#include "debugger/targets/threads.hpp"

namespace warpsight {

// Innermost first, inlined calls included. An index is the level that select_frame() takes.
std::vector<Frame> stack_of(Session& session, const Focus& focus, int limit = default_stack_limit);

// Fetched together. Empty for a thread whose stack can't be read.
std::vector<std::vector<Frame>> stacks_of(Session& session, const std::vector<GpuFocus>& threads);

std::vector<HostThread> host_threads(Session& session);

// The source line of a function, "FILE:LINE" or "*ADDRESS", as gdb resolves it. An empty location means main.
Frame resolve_location(Session& session, const std::string& location);

// The names of the program's source files.
std::vector<std::string> source_files(Session& session);

}  // namespace warpsight
