#pragma once

// What surrounds the panes.

#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {

// The run state, both sets of coordinates and the active lanes, in as many words as fit.
void draw_status_line(Model& model, const Canvas& canvas);

// The border, the tabs and the pane's note. `waiting`: some of what the pane shows is still on its way.
void draw_area_frame(Model& model, const Canvas& screen, const Area& area, const std::string& note, bool waiting);

// As many as fit, and always those for help and for quitting.
void draw_hints(const Canvas& canvas, const std::vector<Hint>& hints);

int rows_of(const Remark& remark, int width);
// Above the last row, and in it unless `keep_last_row`.
void draw_remark(const Canvas& screen, const Remark& remark, bool keep_last_row);

// Every key. `top` is the first row shown, and is brought within range.
void draw_help(const Model& model, const Canvas& canvas, int& top);

}  // namespace warpsight::console
