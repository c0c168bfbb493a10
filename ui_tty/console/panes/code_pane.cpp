#include "ui_tty/console/panes/code_pane.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/screen/syntax.hpp"

namespace warpsight::console {
namespace {

// The selected frame's PC. A report's place can't serve, since a warp runs on for a few instructions after a fault.
std::optional<Address> selected_pc(StopView& view) {
  const auto& stop = *view.stop();
  const auto& context = view.context();
  if (context.frame == 0 && context.focus == stop.focus && !stop.report && stop.place.pc) return stop.place.pc;
  const auto& frames = view.stack();
  if (!frames.current || !frames || context.frame >= std::ssize(*frames)) return std::nullopt;
  // gdb gives an inlined frame's caller no address of its own.
  for (int level = context.frame; level >= 0; --level) {
    if ((*frames)[level].pc) return (*frames)[level].pc;
  }
  return std::nullopt;
}

// A key that changes whenever the same address may hold different code.
std::string owner_of_code(const Model& model) {
  const auto* const gpu = model.view.gpu_focus();
  return fmt::format("{} {}", model.view.process_number(),
                     gpu != nullptr ? fmt::format("{} {}", number(gpu->slot.device), number(gpu->grid)) : "host");
}

void draw_source_row(StopView& view, const Canvas& canvas, int x, int y, const Frame& source) {
  x = canvas.put(x, y, place(source) + "  ", {Color::accent});
  const auto& file = view.source(source.file);
  if (!file || *file == nullptr || *source.line < 1 || *source.line > std::ssize((*file)->lines)) return;
  canvas.put(x, y, trim((*file)->lines[*source.line - 1]).substr(0, 1024), muted);
}

// Returns -1 if no row has the address.
int row_at(const Code& code, Address address) {
  const auto found = std::ranges::find_if(
      code.rows, [&](const CodeRow& row) { return std::ranges::find(row.addresses, address) != row.addresses.end(); });
  return found == code.rows.end() ? -1 : static_cast<int>(found - code.rows.begin());
}

}  // namespace

void Code::add(std::string text, std::vector<Address> addresses, const Frame* source) {
  if (source != nullptr && source->line && (source->line != last_source_.line || source->file != last_source_.file)) {
    last_source_ = *source;
    rows.push_back({.source = *source});
  }
  if (!text.empty()) rows.push_back({std::move(text), std::move(addresses)});
}

void CodePane::draw(Model& model, const Canvas& canvas) {
  if (!require_stop(model, canvas)) return;
  auto& view = model.view;
  const auto pc = selected_pc(view);
  const auto* const fault = view.fault_place();
  const auto shown = view.place_to_show();
  const bool at_fault = fault != nullptr && fault->pc && shown == *fault;
  const auto target = at_fault ? fault->pc : pc ? pc : shown ? shown->pc : std::nullopt;

  const auto& known = code_.last();
  if (target && (asked_ != owner_of_code(model) || !known || !known->range.contains(*target))) {
    asked_ = owner_of_code(model);
    asked_pc_ = *target;
  }
  if (!target && (asked_ != owner_of_code(model) || view.stack().current)) {
    if (require_answer(view.stack(), canvas)) draw_message(canvas, "This frame has no address.");
    return;
  }
  // A function's code outlasts the stop, but can be fetched only at one.
  const auto& code = code_.get(
      model.fetcher, Scope::lasting, fmt::format("{} {}", asked_, asked_pc_),
      [this, &model, focus = view.context().focus, at = asked_pc_] { return fetch(model.session, focus, at); });
  if (!require_answer(code, canvas)) return;
  note = code->function;
  if (target && code.current && followed_ != std::pair(view.view_number(), *target)) {
    followed_ = {view.view_number(), *target};
    cursor_.jump(std::max(0, row_at(*code, *target)));
  }
  draw_rows(model, canvas, *code, pc ? row_at(*code, *pc) : -1,
            fault != nullptr && fault->pc ? row_at(*code, *fault->pc) : -1);
}

void CodePane::draw_rows(Model& model, const Canvas& canvas, const Code& code, int current, int faulting) {
  auto& view = model.view;
  const auto* const warp_map = view.gpu_focus() != nullptr && view.warp_map() ? &*view.warp_map() : nullptr;
  const int count_width = view.gpu_focus() != nullptr ? 4 : 0;
  const int digits = shows_offsets() ? std::max<int>(4, fmt::format("{:x}", code.range.size).size()) : 0;
  const int marker = count_width + 2 + digits;
  const auto listing = canvas.right_of(marker + 2);

  cursor_.fit(static_cast<int>(code.rows.size()), canvas, 1);
  for (int at = cursor_.top; at < cursor_.bottom(); ++at) {
    const auto& row = code.rows[at];
    const int y = at - cursor_.top;
    if (row.text.empty()) draw_source_row(view, canvas, count_width + 2, y, row.source);
    std::uint64_t threads = 0;
    for (const auto address : row.addresses) {
      if (warp_map != nullptr && warp_map->threads_at_pc.contains(address))
        threads += warp_map->threads_at_pc.at(address);
      for (const auto& breakpoint : model.session.breakpoints()) {
        if (std::ranges::count(breakpoint.places, std::optional(address), &Frame::pc) == 0) continue;
        canvas.put(count_width + 1, y, breakpoint.request.enabled ? U'●' : U'○', {Color::bad});
      }
    }
    if (threads > 0) canvas.put_right(count_width, y, short_count(threads), strong(Color::good));
    if (digits > 0 && !row.addresses.empty()) {
      canvas.put_right(marker, y, fmt::format("{:04x}", row.addresses[0] - code.range.start), muted);
    }
    const int end = row.text.empty() ? 0 : listing.put(-sideways_, y, highlight_instruction(row.text));
    if (at == current || at == faulting) {
      canvas.put(marker, y, at == faulting ? U'!' : U'▶', strong(Color::warning));
      const std::string_view name = at != faulting ? "$pc" : at == current ? "$errorpc $pc" : "$errorpc";
      if (end + std::ssize(name) + 2 <= listing.width()) listing.put_right(listing.width() - 1, y, name, strong());
      canvas.set_row_background(y, at == faulting ? Background::fault : Background::current);
    }
    if (active && at == cursor_.row) canvas.set_background({count_width + 1, y, digits + 1, 1}, Background::selected);
  }
}

bool CodePane::on_key(Model& model, Key key) {
  if (key == keys::left || key == keys::right) {
    sideways_ = std::clamp(sideways_ + (key == keys::left ? -8 : 8), 0, 256);
    return true;
  }
  if (key != 'b' && key != 't' && key != keys::function(9)) return cursor_.on_key(key);
  const auto& code = code_.last();
  if (!code || model.view.stop() == nullptr || cursor_.row >= std::ssize(code->rows)) return false;
  const auto row = std::find_if(code->rows.begin() + cursor_.row, code->rows.end(),
                                [](const CodeRow& one) { return !one.addresses.empty(); });
  if (row == code->rows.end()) fail("There is no instruction here.");
  const auto address = row->addresses[0];
  const auto location = fmt::format("*{:#x}", address);
  if (key == 't') {
    run_to(model, location);
  } else {
    toggle_breakpoint(model, location, [address](const Frame& place) { return place.pc == address; });
  }
  return true;
}

std::vector<Hint> CodePane::hints() const { return {{"i", "step instruction"}, {"b", "break"}, {"t", "run to here"}}; }

}  // namespace warpsight::console
