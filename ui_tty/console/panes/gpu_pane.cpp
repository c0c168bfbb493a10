#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {
namespace {

struct StateSign {
  char32_t glyph;
  CellStyle style;
  std::string_view name;
};

// In the order of WarpState.
constexpr std::array<StateSign, 7> state_signs{{{U'■', {Color::good}, "running"},
                                                {U'w', {Color::accent}, "waiting"},
                                                {U'b', {Color::keyword}, "barrier"},
                                                {U'●', strong(Color::warning), "breakpoint"},
                                                {U'S', badge(Color::warning), "suspect"},
                                                {U'T', badge(Color::keyword), "trapped"},
                                                {U'X', badge(Color::bad), "faulted"}}};

const StateSign& sign_of(WarpState state) { return state_signs[static_cast<int>(state)]; }

// An SM and its slots, or a block and its warps.
struct Strip {
  std::string label;
  std::vector<const MappedWarp*> slots;  // Null where there is no warp.
};

std::vector<Strip> strips_by_sm(const WarpMap& warp_map, DeviceId id) {
  const auto device = std::ranges::find(warp_map.devices, id, &Device::id);
  std::size_t sms = device != warp_map.devices.end() ? device->sm_count : 0;
  std::size_t slots = device != warp_map.devices.end() ? device->warps_per_sm : 0;
  for (const auto& mapped : warp_map.warps) {
    if (mapped.warp.slot.device != id) continue;
    sms = std::max<std::size_t>(sms, number(mapped.warp.slot.sm) + 1);
    slots = std::max<std::size_t>(slots, number(mapped.warp.slot.warp) + 1);
  }
  std::vector<Strip> strips;
  for (std::size_t sm = 0; sm < sms; ++sm)
    strips.push_back({std::to_string(sm), std::vector<const MappedWarp*>(slots)});
  for (const auto& mapped : warp_map.warps) {
    const auto slot = mapped.warp.slot;
    if (slot.device == id) strips[number(slot.sm)].slots[number(slot.warp)] = &mapped;
  }
  return strips;
}

std::vector<Strip> strips_by_block(const WarpMap& warp_map, DeviceId id) {
  constexpr std::size_t most_warps_in_block = 32;
  constexpr std::size_t few_blocks = 16;
  std::map<std::pair<GridId, BlockIndex>, std::vector<const MappedWarp*>> blocks;
  std::size_t slots = 1;
  bool flat = true;
  for (const auto& grid : warp_map.grids) {
    if (grid.device != id) continue;
    slots = std::max<std::size_t>(slots, (volume(grid.threads) + lanes_per_warp - 1) / lanes_per_warp);
    flat = flat && grid.blocks.y == 1 && grid.blocks.z == 1;
  }
  slots = std::min(slots, most_warps_in_block);
  for (const auto& mapped : warp_map.warps) {
    if (mapped.warp.slot.device != id || mapped.warp.rank >= slots) continue;
    auto& warps = blocks[{mapped.warp.grid, mapped.warp.block}];
    warps.resize(slots);
    warps[mapped.warp.rank] = &mapped;
  }
  std::vector<Strip> strips;
  for (auto& [key, warps] : blocks) {
    const auto index = flat ? std::to_string(key.second.x) : to_string(key.second);
    strips.push_back({blocks.size() <= few_blocks ? "block " + index : index, std::move(warps)});
  }
  return strips;
}

// How the strips fill the pane, row by row.
struct MapShape {
  int merged = 1;  // Slots in a cell.
  int cells = 1;   // In a strip.
  int across = 1;  // Strips in a row.
  int stride = 1;  // Columns from one cell to the next.
  int label_width = 0;
  bool labels_each = false;  // If false, only a row's first strip has a label.

  int pitch() const { return cells * stride + 1 + (labels_each ? label_width + 2 : 0); }
  int x_of(int strip) const { return label_width + (labels_each ? 2 : 1) + strip % across * pitch(); }
};

// Chooses the most detailed shape in which all the strips fit.
MapShape shape_for(const std::vector<Strip>& strips, int width, int height) {
  MapShape shape;
  for (const auto& strip : strips) shape.label_width = std::max<int>(shape.label_width, std::ssize(strip.label));
  const int slots = static_cast<int>(strips[0].slots.size());
  const int count = static_cast<int>(strips.size());
  for (;; shape.merged *= 2) {
    shape.cells = (slots + shape.merged - 1) / shape.merged;
    for (const bool labels_each : {true, false}) {
      shape.labels_each = labels_each;
      shape.across = std::max(1, (width - shape.x_of(0) - shape.cells) / shape.pitch() + 1);
      if (shape.across * height < count || shape.x_of(0) + shape.cells > width) continue;
      if (labels_each) shape.across = (count + height - 1) / height;  // Use as few columns as possible.
      auto spread = shape;
      spread.stride = 2;
      return labels_each && spread.across * spread.pitch() <= width ? spread : shape;
    }
    if (shape.cells <= 1) return shape;
  }
}

class GpuPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    chosen_.reset();
    if (!require_stop(model, canvas)) return;
    const auto& warp_map = model.view.warp_map();
    if (!require_answer(warp_map, canvas)) return;
    if (warp_map->warps.empty()) {
      draw_message(canvas, "No kernel is running.");
      return;
    }
    focus_ = model.view.gpu_focus() != nullptr ? std::optional(model.view.gpu_focus()->slot) : std::nullopt;
    if (followed_ != model.view.view_number() || !has_warps(*warp_map, device_)) {
      device_ = focus_ ? focus_->device : warp_map->warps[0].warp.slot.device;
    }
    if (std::exchange(wants_next_device_, false)) next_device(*warp_map);
    if (!view_chosen_) by_block_ = is_sparse(*warp_map, canvas);
    const auto strips = by_block_ ? strips_by_block(*warp_map, device_) : strips_by_sm(*warp_map, device_);
    if (strips.empty() || strips[0].slots.empty()) return;
    if (followed_ != model.view.view_number()) select_focus(strips);
    if (warp_map.current) followed_ = model.view.view_number();
    if (std::exchange(wants_notable_, false)) select_next_notable(strips);

    const bool roomy = canvas.height() >= 6;
    const auto map = canvas.part({0, 0, canvas.width(), canvas.height() - (roomy ? 2 : 1)});
    shape_ = shape_for(strips, map.width(), std::max(1, map.height()));
    strip_ = std::clamp<int>(strip_, 0, std::ssize(strips) - 1);
    slots_ = static_cast<int>(strips[0].slots.size());
    slot_ = std::clamp(slot_, 0, slots_ - 1);
    note =
        fmt::format("{}by {}{}", warp_map->devices.size() > 1 ? fmt::format("device {} ", number(device_)) : "",
                    by_block_ ? "block" : "SM", shape_.merged > 1 ? fmt::format(", {} to a cell", shape_.merged) : "");
    draw_map(map, strips);
    if (roomy) draw_key(canvas.below(canvas.height() - 2), *warp_map);
    const auto* const warp = most_notable(strips[strip_], slot_ / shape_.merged, slot_);
    describe_warp(canvas.below(canvas.height() - 1), *warp_map, strips[strip_], warp);
    if (warp != nullptr) chosen_ = warp->warp;
    if (std::exchange(clicked_, false) && chosen_)
      later_.start({}, [&model, clicked = *chosen_] { focus_on(model, clicked); });
  }

  bool on_key(Model& model, Key key) override {
    switch (key) {
      case keys::up: strip_ -= strip_ >= shape_.across ? shape_.across : 0; break;
      case keys::down: strip_ += shape_.across; break;
      case keys::left:
        slot_ = (slot_ / shape_.merged - 1) * shape_.merged;
        if (slot_ < 0 && strip_-- > 0) slot_ = (shape_.cells - 1) * shape_.merged;
        break;
      case keys::right:
        slot_ = (slot_ / shape_.merged + 1) * shape_.merged;
        if (slot_ >= slots_) {
          slot_ = 0;
          ++strip_;
        }
        break;
      case keys::page_up: --strip_; break;
      case keys::page_down: ++strip_; break;
      case keys::home: strip_ = slot_ = 0; break;
      case 'v':
        by_block_ = !by_block_;
        view_chosen_ = true;
        followed_ = 0;
        break;
      case 'N': wants_notable_ = true; break;
      case 'x': wants_next_device_ = true; break;
      case keys::enter:
        if (chosen_) focus_on(model, *chosen_);
        break;
      default: return false;
    }
    return true;
  }

  std::vector<Hint> hints() const override {
    return {{"Enter", "focus"}, {"v", by_block_ ? "by SM" : "by block"}, {"N", "next notable"}, {"z", "zoom"}};
  }

 private:
  static void focus_on(Model& model, const Warp& warp) {
    model.run(focus_command(warp.slot, (warp.active.empty() ? warp.valid : warp.active).first()));
  }

  // A small launch would shrink to a few cells of a small map. By block, each of its warps has its own.
  bool is_sparse(const WarpMap& warp_map, const Canvas& canvas) const {
    const auto device = std::ranges::find(warp_map.devices, device_, &Device::id);
    const int cells = canvas.width() * canvas.height();
    return device != warp_map.devices.end() && std::ssize(warp_map.warps) < cells / 4 &&
           std::cmp_greater(device->sm_count * device->warps_per_sm, 3 * cells);
  }

  static bool has_warps(const WarpMap& warp_map, DeviceId device) {
    return std::ranges::any_of(warp_map.warps, [&](auto& mapped) { return mapped.warp.slot.device == device; });
  }

  void next_device(const WarpMap& warp_map) {
    const auto next = std::ranges::find_if(warp_map.warps, [&](auto& one) { return one.warp.slot.device > device_; });
    device_ = (next != warp_map.warps.end() ? *next : warp_map.warps[0]).warp.slot.device;
  }

  void select_focus(const std::vector<Strip>& strips) {
    for (int strip = 0; strip < std::ssize(strips); ++strip) {
      const auto& slots = strips[strip].slots;
      const auto found =
          std::ranges::find_if(slots, [&](auto* one) { return one != nullptr && one->warp.slot == focus_; });
      if (found == slots.end()) continue;
      strip_ = strip;
      slot_ = static_cast<int>(found - slots.begin());
    }
  }

  // Selects the next warp that is not in the commonest state, or just the next warp if all are alike.
  void select_next_notable(const std::vector<Strip>& strips) {
    std::vector<std::pair<int, WarpState>> warps;
    std::array<int, state_signs.size()> counts{};
    for (int at = 0; at < std::ssize(strips) * slots_; ++at) {
      const auto* const mapped = strips[at / slots_].slots[at % slots_];
      if (mapped == nullptr) continue;
      warps.emplace_back(at, mapped->state);
      ++counts[static_cast<int>(mapped->state)];
    }
    const auto* const commonest = std::ranges::max_element(counts);
    if (*commonest < std::ssize(warps)) {
      std::erase_if(warps, [&](auto warp) { return static_cast<int>(warp.second) == commonest - counts.data(); });
    }
    if (warps.empty()) return;
    const auto next = std::ranges::find_if(warps, [&](auto warp) { return warp.first > strip_ * slots_ + slot_; });
    const int position = (next != warps.end() ? *next : warps[0]).first;
    strip_ = position / slots_;
    slot_ = position % slots_;
  }

  // The most notable of the warps that share a cell. A tie goes to the preferred slot.
  const MappedWarp* most_notable(const Strip& strip, int cell, int preferred = -1) const {
    const MappedWarp* best = preferred >= 0 ? strip.slots[preferred] : nullptr;
    for (int slot = cell * shape_.merged; slot < std::min((cell + 1) * shape_.merged, slots_); ++slot) {
      const auto* const mapped = strip.slots[slot];
      if (mapped != nullptr && (best == nullptr || mapped->state > best->state)) best = mapped;
    }
    return best;
  }

  void draw_map(const Canvas& map, const std::vector<Strip>& strips) {
    const int count = static_cast<int>(strips.size());
    rows_.row = strip_ / shape_.across;
    rows_.fit((count + shape_.across - 1) / shape_.across, map);
    for (int at = rows_.top * shape_.across; at < std::min(count, rows_.bottom() * shape_.across); ++at) {
      const auto& strip = strips[at];
      const int x = shape_.x_of(at);
      const int y = at / shape_.across - rows_.top;
      if (shape_.labels_each || at % shape_.across == 0) map.put_right(x - 1, y, strip.label, muted);
      for (int cell = 0; cell < shape_.cells; ++cell) {
        const auto* const mapped = most_notable(strip, cell);
        auto sign = mapped != nullptr ? sign_of(mapped->state) : StateSign{U'·', muted};
        if (at == strip_ && cell == slot_ / shape_.merged && active) sign.style = badge(Color::plain);
        map.put(x + cell * shape_.stride, y, sign.glyph, sign.style);
      }
      const auto focused =
          std::ranges::find_if(strip.slots, [&](auto* one) { return one && one->warp.slot == focus_; });
      if (focused != strip.slots.end()) {
        const int cell = static_cast<int>(focused - strip.slots.begin()) / shape_.merged;
        if (!active) map.set_background({x + cell * shape_.stride, y, 1, 1}, Background::selected);
        map.put(x - 1 + (shape_.stride > 1 ? cell * shape_.stride : 0), y, U'▶', strong(Color::warning));
      }
      map.on_click({x, y, shape_.cells * shape_.stride, 1}, [this, at](Point point) {
        strip_ = at;
        slot_ = point.x / shape_.stride * shape_.merged;
        clicked_ = true;
      });
    }
  }

  void draw_key(const Canvas& canvas, const WarpMap& warp_map) const {
    std::array<std::uint64_t, state_signs.size()> counts{};
    for (const auto& mapped : warp_map.warps)
      counts[static_cast<int>(mapped.state)] += mapped.warp.slot.device == device_;
    int x = 1;
    for (int state = state_signs.size() - 1; state >= 0; --state) {
      if (counts[state] == 0) continue;
      canvas.put(x, 0, state_signs[state].glyph, state_signs[state].style);
      x = canvas.put(x + 2, 0, fmt::format("{} {}  ", state_signs[state].name, with_commas(counts[state])));
    }
    canvas.put(x, 0, by_block_ ? "· exited" : "· free", muted);
  }

  void describe_warp(const Canvas& canvas, const WarpMap& warp_map, const Strip& strip,
                     const MappedWarp* mapped) const {
    if (mapped == nullptr) {
      canvas.put(1, 0, by_block_ ? "No warp is resident here." : fmt::format("sm {}: a free slot", strip.label), muted);
      return;
    }
    const auto& warp = mapped->warp;
    const Frame* const frame = leading_frame(warp_map.places[mapped->place].frames);
    const auto where = frame != nullptr && frame->line ? place(*frame) : fmt::format("{:#x}", warp.pc);
    const bool roomy = canvas.width() >= 60;
    canvas.put(
        1, 0,
        {{fmt::format("sm {} warp {}  ", number(warp.slot.sm), number(warp.slot.warp)), strong()},
         {roomy ? fmt::format("block {}  ", to_string(warp.block)) : ""},
         {std::string(sign_of(mapped->state).name), {sign_of(mapped->state).style.color}},
         {" " + where, {Color::accent}},
         {canvas.width() >= 72 ? fmt::format("  {}/{} active", warp.active.count(), warp.valid.count()) : "", muted}});
  }

  bool by_block_ = false;
  bool view_chosen_ = false;
  bool clicked_ = false;
  Timer later_;  // Commands must not run in the middle of drawing.
  bool wants_notable_ = false;
  bool wants_next_device_ = false;
  DeviceId device_{};
  std::optional<WarpSlot> focus_;
  std::optional<Warp> chosen_;
  MapShape shape_;
  int strip_ = 0;
  int slot_ = 0;
  int slots_ = 1;
  ListCursor rows_;
  std::uint64_t followed_ = 0;
};

}  // namespace

std::unique_ptr<Pane> make_gpu_pane() { return std::make_unique<GpuPane>(); }

}  // namespace warpsight::console
