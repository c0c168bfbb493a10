#pragma once

// The stacks and threads to show a user. gdb's stack is where a thread would go on from, which after a fault or at a
// barrier is some instructions past the place that matters. It also lacks the inlined calls of optimised code.

#include <map>
#include <string>
#include <vector>

#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

// The calls that are inlined at each of the innermost frames, by the frame's PC. It is empty for code built with -G,
// where gdb's stack has them already.
using InlineChains = std::map<Address, std::vector<Frame>>;
InlineChains inline_chains(Session& session, const GpuFocus& thread);

// gdb's stack, with those calls in their places.
std::vector<Frame> stack_with_inlined_calls(Session& session, const GpuFocus& thread);

// Innermost first. For a thread that the stop's report names, it starts at the report's line in the user's code.
std::vector<Frame> shown_stack(Session& session, const Focus& thread);

// The context in which to evaluate expressions for one frame of shown_stack(). A frame that gdb doesn't have gets that
// of its nearest caller.
Context context_of_shown_frame(Session& session, const Focus& thread, std::size_t index);

struct NotableThread {
  ThreadPlace place;
  std::string role;  // "guilty", or "32 threads spin in a polling loop at faults.cu:73".
};

// The guilty threads, or one thread for each group of a hang.
std::vector<NotableThread> notable_threads(const Report& report, std::size_t limit);

}  // namespace warpsight
