#include "ui_tty/console/layout.hpp"

#include <algorithm>

namespace warpsight::console {
namespace {

class Planner {
 public:
  using enum PaneId;

  Planner(int width, int height, const Arrangement& arrangement, LayoutNeeds needs)
      : rest_{0, 1, width, std::max(0, height - 2)}, arrangement_(arrangement), needs_(needs) {}

  std::vector<Area> plan() {
    const Rect whole = rest_;
    boxed_ = whole.width >= 110 && whole.height >= 30;
    if (whole.width >= 170 && whole.height >= 40) {
      plan_wide();
    } else if (boxed_) {
      plan_medium();
    } else {
      plan_small();
    }
    if (!arrangement_.zoomed && whole.height >= 12) return areas_;
    const auto holds_active = [&](const Area& area) { return std::ranges::count(area.tabs, arrangement_.active) > 0; };
    auto tabs = std::ranges::find_if(areas_, holds_active)->tabs;
    areas_.clear();
    boxed_ = false;
    add(whole, std::move(tabs));
    return areas_;
  }

 private:
  static Rect take_top(Rect& from, int rows) {
    rows = std::clamp(rows, 0, from.height);
    from.y += rows;
    from.height -= rows;
    return {from.x, from.y - rows, from.width, rows};
  }

  static Rect take_right(Rect& from, int columns) {
    from.width -= columns;
    return {from.x + from.width, from.y, columns, from.height};
  }

  PaneId front_of(const std::vector<PaneId>& tabs) const {
    return *std::ranges::find_first_of(arrangement_.order, tabs);
  }

  Rect take_code_rows(int usual, int least_left) {
    return take_top(rest_, std::max(4, std::min(usual + arrangement_.extra_rows, rest_.height - least_left)));
  }

  void add(Rect frame, std::vector<PaneId> tabs) {
    const int left = boxed_ || frame.x > 0 ? 1 : 0;
    const int far = boxed_ ? 1 : 0;
    const Rect inside{frame.x + left, frame.y + 1, frame.width - left - far, frame.height - 1 - far};
    const auto front = front_of(tabs);
    areas_.push_back({frame, inside, std::move(tabs), front, boxed_});
  }

  void plan_small() {
    const std::vector lower{watch, memory, gpu, diagnosis, output, commands};
    const auto front = front_of(lower);
    const bool wants_room = front == diagnosis || front == gpu;
    Rect top = take_code_rows(rest_.height * (wants_room ? 41 : 60) / 100, 3);
    if (top.width < 72) {
      add(top, {source, sass, ptx, locals, registers, stack, breakpoints});
    } else {
      const Rect side = take_right(top, top.width * 37 / 100);
      add(top, {source, sass, ptx});
      add(side, {locals, registers, stack, breakpoints});
    }
    add(rest_, lower);
  }

  void plan_medium() {
    const int side_width = std::min(rest_.width * 32 / 100, 48);
    Rect side = take_right(rest_, side_width);
    const Rect top = take_code_rows(rest_.height * 56 / 100, 4);
    add(top, {source, sass, ptx});
    if (!needs_.is_dump && !needs_.has_output) {
      add(take_top(side, side.height * 68 / 100), {locals, registers});
      add(side, {stack, breakpoints});
      add(rest_, {watch, memory, gpu, diagnosis, output, commands});
      return;
    }
    Rect upper = take_top(side, top.height);
    add(take_top(upper, upper.height * 62 / 100), {locals, registers});
    add(upper, {stack, breakpoints});
    add(rest_, needs_.is_dump ? std::vector{watch, memory, diagnosis, output, commands}
                              : std::vector{watch, memory, gpu, diagnosis, commands});
    add(side, {needs_.is_dump ? gpu : output});
  }

  void plan_wide() {
    Rect side = take_right(rest_, std::min(rest_.width * 22 / 100, 64));
    Rect top = take_code_rows(rest_.height * 44 / 100, 8);
    if (needs_.source_missing) {
      add(top, {source, sass, ptx});
    } else {
      const Rect machine_code = take_right(top, top.width * 44 / 100);
      add(top, {source});
      add(machine_code, {sass, ptx});
    }
    Rect middle = take_top(rest_, needs_.has_watches || needs_.memory_in_use ? rest_.height * 41 / 100 : 3);
    if (needs_.memory_in_use) {
      const Rect tile = take_right(middle, middle.width * 44 / 100);
      add(middle, {watch});
      add(tile, {memory});
    } else {
      add(middle, {watch, memory});
    }
    const Rect map = take_right(rest_, rest_.width * 44 / 100);
    add(rest_, {diagnosis, commands});
    add(map, {gpu});
    const int rows = side.height;
    const bool shows_output = needs_.has_output && !needs_.is_dump;
    add(take_top(side, rows * (shows_output ? 28 : 44) / 100), {locals});
    add(take_top(side, rows * 18 / 100), {stack, breakpoints});
    if (shows_output) add(take_top(side, rows * 35 / 100), {registers});
    add(side, shows_output ? std::vector{output} : std::vector{registers, output});
  }

  Rect rest_;
  const Arrangement& arrangement_;
  LayoutNeeds needs_;
  bool boxed_ = false;
  std::vector<Area> areas_;
};

}  // namespace

std::vector<Area> lay_out(int width, int height, const Arrangement& arrangement, LayoutNeeds needs) {
  auto areas = Planner(width, height, arrangement, needs).plan();
  // Only the lowest areas shrink for a long message, so that nothing else moves.
  for (auto& area : areas) {
    if (area.frame.y + area.frame.height != height - 1 || area.inside.height <= needs.rows_kept) continue;
    area.frame.height -= needs.rows_kept;
    area.inside.height -= needs.rows_kept;
  }
  return areas;
}

}  // namespace warpsight::console
