#pragma once

// The actions that both the global keys and the panes offer. Each one queues commands.

#include "debugger/session/machine_state.hpp"
#include "ui_tty/console/state/model.hpp"

namespace warpsight::console {

// The command that moves the focus there. With no lane, it goes to the warp's first active one.
std::string focus_command(WarpSlot slot, std::optional<LaneId> lane = std::nullopt);

// Moves the focus as neighbouring_thread() describes.
void move_focus(Model& model, FocusUnit unit, int direction);
// Moves the focus to the thread that stopped the program.
void focus_on_stop(Model& model);
void toggle_host_focus(Model& model);

// Deletes the breakpoints at the place, or sets one if there is none.
void toggle_breakpoint(Model& model, std::string location, std::function<bool(const Frame&)> is_there);
// Runs to the location, starting the program if need be.
void run_to(Model& model, const std::string& location);

// `text` may start with a format: "/x mask".
Watch parse_watch(std::string_view text);
void ask_for_watch(Model& model, std::string suggestion = {});
void ask_for_memory(Model& model, std::string suggestion = {});

}  // namespace warpsight::console
