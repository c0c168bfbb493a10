#pragma once

// Which panes share which part of the screen, at each size.

#include <vector>

#include "ui_tty/console/screen/canvas.hpp"
#include "ui_tty/console/state/arrangement.hpp"

namespace warpsight::console {

struct Area {
  Rect frame;
  Rect inside;
  std::vector<PaneId> tabs;
  PaneId front{};
  bool boxed = false;  // If false, it has just a rule above, and one to its left unless it is at the screen's edge.
};

struct LayoutNeeds {
  bool source_missing = false;
  bool memory_in_use = false;
  bool has_watches = true;
  int rows_kept = 0;       // Rows at the foot that a long status message needs.
  bool has_output = true;  // Until the program prints something, the Output pane is only a tab.
  bool is_dump = false;    // A dump has no output to show.
};

// Divides the space between the status line and the line of hints.
std::vector<Area> lay_out(int width, int height, const Arrangement& arrangement, LayoutNeeds needs = {});

}  // namespace warpsight::console
