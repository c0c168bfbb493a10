#pragma once

// The Memory pane zoomed out: a whole array, or its difference from a reference, with a cursor on one cell.

#include "debugger/arrays/heat_map.hpp"
#include "debugger/session/arrays.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {

// The view's text, with the space and the type that keys have chosen.
arrays::ArrayRequest request_of(const MemoryView& view);

class HeatMapView {
 public:
  // Returns the note for the pane's title.
  std::string draw(Model& model, const Canvas& canvas);
  // Moves the cursor.
  bool on_key(Key key);
  // The position in the array of the most notable element under the cursor, and the length of a row.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> chosen_element() const;

 private:
  struct Picture {
    FoundArray array;
    arrays::HeatMap map;
    std::vector<std::vector<std::string>> notes;  // For each cell: "[3, 70] is 0.5, not 1".
  };

  static Picture read_picture(Session& session, const Context& context, const MemoryView& view, Point room);
  void draw_cells(const Canvas& canvas, const Picture& picture, bool is_difference);

  Query<Picture> picture_;
  Point cursor_;
};

}  // namespace warpsight::console
