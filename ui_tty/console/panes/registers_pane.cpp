#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/panes/pane.hpp"

namespace warpsight::console {
namespace {

using FormatKind = NumberFormat::Kind;

bool is_predicate(RegisterName name) {
  return name.kind == RegisterClass::predicate || name.kind == RegisterClass::uniform_predicate;
}

// A width that holds most values of the format.
int value_width(NumberFormat format) {
  return format.kind == FormatKind::hex ? 8 : format.size == 2 ? 20 : format.kind == FormatKind::floating ? 15 : 11;
}

std::string register_text(RegisterName name, std::optional<std::uint32_t> bits, NumberFormat format) {
  if (!bits) return "?";
  if (is_predicate(name)) return std::to_string(*bits);
  return format.kind == FormatKind::hex ? fmt::format("{:08x}", *bits) : format_register(*bits, format);
}

// The part of the warp's registers that is on the screen.
struct RegisterWindow {
  std::vector<GpuFocus> threads;
  std::vector<RegisterName> names;
  std::vector<RegisterValues> values;
};

RegisterWindow read_lanes(Session& session, const GpuFocus& focus, int first, int count,
                          const std::vector<RegisterName>& names) {
  RegisterWindow window{.names = names};
  Tasks tasks;
  tasks.spawn([&] { read_registers(session, {focus}, {names[0]}); });  // Fetches gdb's register numbers meanwhile.
  for (const auto& lane : lanes_of(session, focus)) {
    const int at = static_cast<int>(number(lane.focus.lane));
    if (at >= first && at < first + count) window.threads.push_back(lane.focus);
  }
  window.values = read_registers(session, window.threads, names);
  return window;
}

class RegistersPane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    if (!require_stop(model, canvas)) return;
    const auto* const focus = model.view.gpu_focus();
    if (focus == nullptr) {
      draw_host(model, canvas);
      return;
    }
    const auto kernel = fmt::format("{} {}", model.view.process_number(), number(focus->kernel));
    const auto& names = names_.get(model.fetcher, Scope::lasting, kernel,
                                   [&model, thread = *focus] { return allocated_registers(model.session, thread); });
    if (!require_answer(names, canvas) || names->empty()) return;
    note = fmt::format("{}, {}", by_lanes_ ? "by lane" : fmt::format("lane {}", number(focus->lane)), name_of(format_));
    if (by_lanes_) {
      draw_warp(model, canvas, *focus, *names);
    } else {
      draw_lane(model, canvas, *focus, *names);
    }
  }

  bool on_key(Model& model, Key key) override {
    switch (key) {
      case 'x':
        format_ = next_in<NumberFormat>({{FormatKind::hex, 4},
                                         {FormatKind::signed_integer, 4},
                                         {FormatKind::unsigned_integer, 4},
                                         {FormatKind::floating, 4},
                                         {FormatKind::floating, 2},
                                         {FormatKind::bfloat, 2}},
                                        format_);
        return true;
      case 'v': by_lanes_ = !by_lanes_; return true;
      case keys::left:
      case keys::right:
        if (by_lanes_) {
          move_focus(model, FocusUnit::lane, key == keys::left ? -1 : 1);
        } else {
          selected_ = std::max(0, selected_ + (key == keys::left ? -1 : 1));
        }
        return true;
      case '=':
      case keys::enter: edit(model); return true;
      case 'w':
        if (const auto name = selected_name(model)) ask_for_watch(model, "/x $" + to_string(*name));
        return selected_name(model).has_value();
      default:
        if (!cursor_.on_key(key)) return false;
        selected_ = cursor_.row * columns_ + selected_ % columns_;
        return true;
    }
  }

  std::vector<Hint> hints() const override {
    return {{"v", by_lanes_ ? "one lane" : "all lanes"}, {"x", "format"}, {"Enter", "set"}, {"w", "watch"}};
  }

 private:
  std::optional<RegisterName> selected_name(Model& model) const {
    const auto& names = names_.last();
    if (!names || model.view.gpu_focus() == nullptr || selected_ >= std::ssize(*names)) return std::nullopt;
    return (*names)[selected_];
  }

  void edit(Model& model) const {
    if (model.is_dump()) fail("A dump can't be changed.");
    const auto name = selected_name(model);
    if (!name) return;
    const auto format = is_predicate(*name) || format_.size == 2 ? NumberFormat{} : format_;
    const auto assign = [&model, name, format](const std::string& typed) {
      if (typed.empty()) return;
      // Hexadecimal is shown without 0x, so it may be typed without it.
      const bool bare = format.kind == FormatKind::hex && !typed.starts_with("0x");
      const auto bits = parse_number(bare ? "0x" + typed : typed, format);
      if (is_predicate(*name) && bits > 1) fail("A predicate is 0 or 1.");
      model.run(fmt::format("set var ${} = {:#x}", to_string(*name), bits));
    };
    model.ask({.label = fmt::format("{} ({}) =", to_string(*name), name_of(format)), .on_answer = assign});
  }

  // Scrolls to the selected register, and returns the names in view.
  std::vector<RegisterName> scroll(const Canvas& canvas, const std::vector<RegisterName>& names, int columns) {
    const int count = static_cast<int>(names.size());
    columns_ = columns;
    selected_ = std::min(selected_, count - 1);
    cursor_.row = selected_ / columns;
    cursor_.fit((count + columns - 1) / columns, canvas);
    return {names.begin() + cursor_.top * columns, names.begin() + std::min(count, cursor_.bottom() * columns)};
  }

  void draw_value(const Canvas& canvas, int end, int y, const Answer<RegisterWindow>& window, LaneId lane,
                  RegisterName name, bool dimmed) {
    if (!window) return;
    const std::size_t row = std::ranges::find(window->threads, lane, &GpuFocus::lane) - window->threads.begin();
    const std::size_t column = std::ranges::find(window->names, name) - window->names.begin();
    if (row >= window->values.size() || column >= window->values[row].size()) return;
    const auto bits = window->values[row][column];
    const bool changed = bits && changes_.changed(window.epoch, identity_of(window->threads[row]) + to_string(name),
                                                  std::to_string(*bits));
    canvas.put_right(end, y, elided(register_text(name, bits, format_), value_width(format_)),
                     changed                           ? changed_style
                     : dimmed || bits.value_or(0) == 0 ? muted
                                                       : plain);
    if (changed) canvas.put(end, y, U'*', changed_style);
  }

  void draw_lane(Model& model, const Canvas& canvas, const GpuFocus& focus, const std::vector<RegisterName>& names) {
    const int cell = value_width(format_) + 6;
    const auto shown = scroll(canvas, names, std::clamp(canvas.width() / cell, 1, 8));
    const auto key = fmt::format("{} {}", cursor_.top * columns_, shown.size());
    const auto& window = lane_.get(model.fetcher, Scope::thread, key, [&model, focus, shown] {
      return RegisterWindow{{focus}, shown, read_registers(model.session, {focus}, shown)};
    });
    if (!window.error.empty() && !require_answer(window, canvas)) return;
    const int pitch = std::min(canvas.width() / columns_, cell + 3);
    for (int at = 0; at < std::ssize(shown); ++at) {
      const Rect area{at % columns_ * pitch, at / columns_, cell, 1};
      const int index = cursor_.top * columns_ + at;
      canvas.put_right(area.x + 4, area.y, to_string(shown[at]), {Color::accent});
      if (window) draw_value(canvas, area.x + cell - 1, area.y, window, window->threads[0].lane, shown[at], false);
      if (active && index == selected_) canvas.set_background(area, Background::selected);
      canvas.on_click(area, [this, index](Point) { selected_ = index; });
    }
  }

  void draw_warp(Model& model, const Canvas& canvas, const GpuFocus& focus, const std::vector<RegisterName>& names) {
    constexpr int label = 5;
    const int cell = value_width(format_) + 1;
    const int count = std::clamp<int>((canvas.width() - label) / cell, 1, lanes_per_warp);
    const int focused = static_cast<int>(number(focus.lane));
    first_lane_ = std::min<int>(std::clamp(first_lane_, focused - count + 1, focused), lanes_per_warp - count);
    const auto body = canvas.below(1);
    const auto shown = scroll(body, names, 1);
    const auto key = fmt::format("{} {} {} {} {} {} {}", number(focus.slot.device), number(focus.slot.sm),
                                 number(focus.slot.warp), first_lane_, count, cursor_.top, shown.size());
    const auto& window = warp_.get(model.fetcher, Scope::stop, key, [&model, focus, first = first_lane_, count, shown] {
      return read_lanes(model.session, focus, first, count, shown);
    });
    if (!window.error.empty() && !require_answer(window, canvas)) return;
    const auto& lanes = model.view.lanes();
    for (int y = 0; y < std::ssize(shown); ++y) body.put_right(label - 1, y, to_string(shown[y]), {Color::accent});
    for (int column = 0; column < count; ++column) {
      const auto lane = static_cast<LaneId>(first_lane_ + column);
      const int end = label + (column + 1) * cell - 1;
      const bool idle = lanes && !lanes->active.has(lane);
      canvas.put_right(end, 0, std::to_string(number(lane)),
                       lane == focus.lane ? badge(Color::accent)
                       : idle             ? muted
                                          : strong());
      if (idle) canvas.put(end, 0, U'·', muted);
      for (int y = 0; y < std::ssize(shown); ++y) draw_value(body, end, y, window, lane, shown[y], idle);
      const Rect area{end + 1 - cell, 0, cell, body.height()};
      if (active && lane == focus.lane)
        body.set_background({area.x, selected_ - cursor_.top, cell, 1}, Background::selected);
      body.on_click(area, [this, &model, focus, lane](Point point) {
        selected_ = cursor_.top + point.y;
        model.run(focus_command(focus.slot, lane));
      });
    }
  }

  void draw_host(Model& model, const Canvas& canvas) {
    const auto& registers = host_.get(model.fetcher, Scope::frame, "", [&model, context = model.view.context()] {
      return host_registers(model.session, context);
    });
    if (!require_answer(registers, canvas)) return;
    note = "host";
    columns_ = 1;
    cursor_.fit(static_cast<int>((*registers).size()), canvas);
    for (int at = cursor_.top; at < cursor_.bottom(); ++at) {
      const auto& [name, bits, meaning] = (*registers)[at];
      const bool changed = changes_.changed(registers.epoch, identity_of(model.view.context().focus) + name, bits);
      const int y = at - cursor_.top;
      canvas.put(1, y, name, {Color::accent});
      const int end = canvas.put(9, y, bits + (changed ? "*" : ""), changed ? changed_style : plain);
      if (meaning != bits) canvas.put(std::max(end + 1, 29), y, meaning, muted);
      if (active && at == cursor_.row) canvas.set_row_background(y, Background::selected);
    }
  }

  Query<std::vector<RegisterName>> names_;
  Query<RegisterWindow> lane_;
  Query<RegisterWindow> warp_;
  Query<std::vector<HostRegister>> host_;
  NumberFormat format_;
  bool by_lanes_ = false;
  int selected_ = 0;
  int columns_ = 1;
  int first_lane_ = 0;
  ListCursor cursor_;
  Changes changes_;
};

}  // namespace

std::unique_ptr<Pane> make_registers_pane() { return std::make_unique<RegistersPane>(); }

}  // namespace warpsight::console
