#pragma once

// The status line, borders, key hints and help that surround the panes.

#include "ui_tty/console/layout.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {

// The run state, both sets of coordinates and the active lanes, in as many words as fit.
void draw_status_line(Model& model, const Canvas& canvas);

// The border, the tabs and the pane's note. `waiting`: some of what the pane shows is still on its way.
void draw_area_frame(Model& model, const Canvas& screen, const Area& area, const std::string& note, bool waiting);

// Draws as many hints as fit, and always those for help and for quitting.
void draw_hints(const Canvas& canvas, const std::vector<Hint>& hints);

int rows_of(const StatusMessage& status_message, int width);
// Draws the message at the foot of the screen, leaving the last row alone if `keep_last_row`.
void draw_status_message(const Canvas& screen, const StatusMessage& status_message, bool keep_last_row);

// Lists every key. `top` is the first row shown, and is brought within range.
void draw_help(const Model& model, const Canvas& canvas, int& top);

}  // namespace warpsight::console
