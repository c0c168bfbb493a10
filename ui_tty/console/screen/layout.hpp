#pragma once

// Which panes share which part of the screen, at each size.

#include <optional>
#include <string_view>
#include <vector>

#include "ui_tty/console/screen/canvas.hpp"

namespace warpsight::console {

enum class PaneId {
  source,
  sass,
  ptx,
  locals,
  registers,
  stack,
  breakpoints,
  watch,
  memory,
  gpu,
  diagnosis,
  output,
  commands,
};
constexpr int pane_count = static_cast<int>(PaneId::commands) + 1;

struct PaneLabel {
  char key;
  std::string_view title;
};

PaneLabel label_of(PaneId pane);
std::optional<PaneId> pane_titled(std::string_view title);
std::optional<PaneId> pane_with_key(char32_t key);

// What the user has chosen. It holds at any size.
struct Arrangement {
  Arrangement();

  std::vector<PaneId> order;  // Of the panes that share an area, the first here is in front.
  PaneId active = PaneId::source;
  bool zoomed = false;
  int extra_rows = 0;  // For the top row of areas, taken from those below.

  // Where that hides the active pane, the console makes this one active.
  void raise(PaneId pane);
  void activate(PaneId pane);
  bool operator==(const Arrangement&) const = default;
};

struct Area {
  Rect frame;
  Rect inside;
  std::vector<PaneId> tabs;
  PaneId front{};
  bool boxed = false;  // Else it has just a rule above, and one to its left unless it is at the screen's edge.
};

struct LayoutNeeds {
  bool source_missing = false;
  bool memory_in_use = false;
  bool has_watches = true;
  int rows_kept = 0;     // At the foot, for a remark of several lines.
  bool is_dump = false;  // So there is no output to show.
};

// Between the status line and the line of hints.
std::vector<Area> lay_out(int width, int height, const Arrangement& arrangement, LayoutNeeds needs = {});

}  // namespace warpsight::console
