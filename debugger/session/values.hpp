#pragma once

// Expressions in one thread and across threads. Values are text, as gdb prints them.

#include <optional>
#include <string>
#include <vector>

#include "debugger/session/session.hpp"

namespace warpsight {

// `format` is a letter of gdb's print/FMT, or 0. Fails with gdb's message. For an expression that assigns or calls,
// use Session::pass_through.
std::string evaluate(Session& session, const Context& context, const std::string& expression, char format = 0);

// Whether it assigns, increments or decrements.
bool has_side_effects(std::string_view expression);

struct Local {
  std::string name;
  std::string type;
  std::string value;
  bool argument = false;
};

std::vector<Local> locals(Session& session, const Context& context);

// One lane of a warp.
struct LaneState {
  GpuFocus focus;
  bool active = false;  // Else it has diverged, and waits at its own pc.
  Address pc = 0;
};

// The lanes of the thread's warp that have not exited.
std::vector<LaneState> lanes_of(Session& session, const GpuFocus& focus);

struct ThreadValue {
  GpuFocus thread;
  bool active = false;
  std::string value;  // gdb's message if it failed.
  bool failed = false;
};

// In every lane of the focused warp, or every thread of the focused block, that has not exited, in order. A thread
// that is elsewhere uses its own frame of the selected function. Fails unless the focus is on the GPU.
std::vector<ThreadValue> evaluate_in_warp(Session& session, const std::string& expression, char format = 0);
std::vector<ThreadValue> evaluate_in_block(Session& session, const std::string& expression, char format = 0);

// The first resident thread, by block and then thread, in which the condition holds.
std::optional<GpuFocus> find_thread(Session& session, const std::string& condition);

}  // namespace warpsight
