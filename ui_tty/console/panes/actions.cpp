#include "ui_tty/console/panes/actions.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/arrays/syntax.hpp"

namespace warpsight::console {
namespace {

void add_watch(Model& model, std::string_view text) {
  const auto watch = parse_watch(text);
  auto& watches = model.preferences.watches;
  if (std::ranges::count(watches, watch) == 0) watches.push_back(watch);
  model.raise(PaneId::watch);
}

void show_memory(Model& model, std::string_view text) {
  if (has_side_effects(text)) fail("The address is evaluated at every stop, so it must not assign.");
  arrays::parse_array_request(text);
  model.preferences.memory = {.expression = std::string(trim(text))};
  model.activate(PaneId::memory);
}

}  // namespace

std::string focus_command(WarpSlot slot, std::optional<LaneId> lane) {
  return fmt::format("cuda device {} sm {} warp {}{}", number(slot.device), number(slot.sm), number(slot.warp),
                     lane ? fmt::format(" lane {}", number(*lane)) : "");
}

void move_focus(Model& model, FocusUnit unit, int direction) {
  model.perform([&model, unit, direction] {
    const auto [slot, lane] = neighbouring_thread(model.session, model.session.gpu_focus(), unit, direction);
    model.execute(focus_command(slot, lane));
  });
}

void focus_on_stop(Model& model) {
  model.perform([&model] {
    const Stop* const stop = model.session.stop();
    if (stop == nullptr) fail("The program is not stopped.");
    const Stop shown = *stop;
    if (const auto* const gpu = std::get_if<GpuFocus>(&shown.focus)) model.execute(focus_command(gpu->slot, gpu->lane));
    if (const auto* const host = std::get_if<HostFocus>(&shown.focus)) {
      model.execute(fmt::format("thread {}", host->thread));
    }
    if (shown.place.line) model.wanted_source = shown.place;
  });
}

void toggle_host_focus(Model& model) {
  model.perform([&model] {
    auto& session = model.session;
    if (session.stop() == nullptr) fail("The program is not stopped.");
    if (std::holds_alternative<GpuFocus>(session.focus())) {
      if (model.is_dump()) fail("A GPU core dump has no host threads.");
      model.execute("thread 1");
    } else {
      const auto [slot, lane] = default_gpu_thread(session);
      model.execute(focus_command(slot, lane));
    }
  });
}

void toggle_breakpoint(Model& model, std::string location, std::function<bool(const Frame&)> is_there) {
  if (model.is_dump()) fail("A dump can't run, so it takes no breakpoints.");
  model.perform([&model, location = std::move(location), is_there = std::move(is_there)] {
    std::string numbers;
    for (const auto& breakpoint : model.session.breakpoints()) {
      if (breakpoint.request.location == location || std::ranges::any_of(breakpoint.places, is_there)) {
        numbers += fmt::format(" {}", breakpoint.number);
      }
    }
    model.execute(numbers.empty() ? "break " + location : "delete" + numbers);
  });
}

void run_to(Model& model, const std::string& location) {
  if (model.is_dump()) fail("A dump can't run.");
  model.perform([&model, location] {
    model.execute("tbreak " + location);
    model.status_message.reset();
    model.execute(model.session.has_process() ? "continue" : "run");
  });
}

Watch parse_watch(std::string_view text) {
  Watch watch;
  text = trim(text);
  if (text.starts_with('/')) {
    const auto format = take_word(text);
    if (format.size() != 2 || !contains("xduotcfa", format.substr(1))) {
      fail("'{}' is no format. Use one of /x /d /u /o /t /c /f /a.", format);
    }
    watch.format = format[1];
  }
  if (text.empty()) fail("Give an expression.");
  if (has_side_effects(text)) fail("A watch is evaluated at every stop, so it must not assign.");
  watch.expression = text;
  return watch;
}

void ask_for_watch(Model& model, std::string suggestion) {
  model.ask({.label = "Watch", .text = std::move(suggestion), .on_answer = [&model](const std::string& text) {
               if (!text.empty()) add_watch(model, text);
             }});
}

void ask_for_memory(Model& model, std::string suggestion) {
  model.ask({.label = "Memory at", .text = std::move(suggestion), .on_answer = [&model](const std::string& text) {
               if (!text.empty()) show_memory(model, text);
             }});
}

}  // namespace warpsight::console
