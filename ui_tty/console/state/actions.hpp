#pragma once

// What both keys and panes do.

#include "debugger/session/machine_state.hpp"
#include "ui_tty/console/state/model.hpp"

namespace warpsight::console {

// With no lane, the warp's first active one.
std::string focus_command(WarpSlot slot, std::optional<LaneId> lane = std::nullopt);

enum class Unit { lane, warp, block };

// To the next or previous resident one, going round at the end. Warps are in the order of their threads.
void move_focus(Model& model, Unit unit, int direction);
// To the thread that stopped the program.
void focus_on_stop(Model& model);
void toggle_host_focus(Model& model);

// As `break` and `advance` take it.
std::string location_of(const std::string& file, int line);
// Deletes those at the place, or else sets one.
void toggle_breakpoint(Model& model, std::string location, std::function<bool(const Frame&)> is_there);
// Runs to there, starting the program if need be.
void run_to(Model& model, const std::string& location);

// `text` may start with a format: "/x mask".
Watch parse_watch(std::string_view text);
void ask_for_watch(Model& model, std::string suggestion = {});
void ask_for_memory(Model& model, std::string suggestion = {});

}  // namespace warpsight::console
