#pragma once

#include <optional>
#include <string_view>
#include <vector>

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

// The user's choices about the panes. They hold at any size of the screen.
struct Arrangement {
  Arrangement();

  std::vector<PaneId> order;  // Of the panes that share an area, the first here is in front.
  PaneId active = PaneId::source;
  bool zoomed = false;
  int extra_rows = 0;  // Rows that the top row of areas takes from those below.

  // Brings a pane to the front of its area. If that hides the active pane, the console makes this one active.
  void raise(PaneId pane);
  void activate(PaneId pane);
  bool operator==(const Arrangement&) const = default;
};

}  // namespace warpsight::console
