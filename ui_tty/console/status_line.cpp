#include <fmt/format.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "ui_tty/console/chrome.hpp"

namespace warpsight::console {
namespace {

Segment stop_badge(const Stop& stop) {
  switch (stop.kind) {
    case StopKind::fault: return {"FAULT", badge(Color::bad)};
    case StopKind::trap: return {"TRAP", badge(Color::bad)};
    case StopKind::assertion: return {"ASSERT", badge(Color::bad)};
    case StopKind::signal: return {"SIGNAL", badge(Color::bad)};
    case StopKind::api_error: return {"API ERROR", badge(Color::bad)};
    case StopKind::breakpoint:
    case StopKind::launch:
    case StopKind::watchpoint: return {"BREAK", badge(Color::warning)};
    default: break;
  }
  if (stop.report && stop.report->kind == ReportKind::breakpoint) return {"BREAK", badge(Color::warning)};
  return stop.report && stop.report->kind == ReportKind::hang ? Segment{"HANG", badge(Color::bad)}
                                                              : Segment{"PAUSE", badge(Color::warning)};
}

Segment state_badge(const Model& model) {
  Segment idle{model.busy() ? "LOADING" : "NOT STARTED", badge(Color::accent)};
  return std::visit(Overloaded{[&](NotStarted) { return idle; },
                               [&](Running) {
                                 const bool stepping = model.view.stop() != nullptr;
                                 return Segment{stepping ? "RUN.." : "RUNNING", badge(Color::good)};
                               },
                               [](const Stopped& stopped) { return stop_badge(stopped.stop); },
                               [](const Exited& end) {
                                 const auto text =
                                     end.code ? fmt::format("EXITED {}", *end.code) : "KILLED " + end.signal;
                                 return Segment{text, badge(end.code == 0 ? Color::accent : Color::bad)};
                               },
                               [](const Lost&) { return Segment{"CUDA-GDB GONE", badge(Color::bad)}; }},
                    model.session.state());
}

std::string target_name(const Target& target) {
  return std::visit(Overloaded{[](NoTarget) { return std::string("warpsight"); },
                               [](const ProgramTarget& program) { return std::string(base_name(program.path)); },
                               [](const DumpTarget& dump) { return std::string(base_name(dump.path)); },
                               [](AttachedTarget process) { return fmt::format("process {}", process.pid); },
                               [](const ServerTarget& server) { return server.address; }},
                    target);
}

enum class Detail { lanes_drawn, whole, words, letters };

Text coordinates(const GpuFocus& focus, const Answer<WarpLanes>& lanes, Detail detail) {
  Text text;
  const auto add = [&](std::string_view word, std::string_view letters, std::string value, bool new_group = false) {
    text.push_back({fmt::format("{}{}", new_group && detail <= Detail::whole ? "   " : " ",
                                detail == Detail::letters ? std::string(letters) : std::string(word) + " "),
                    muted});
    text.push_back({std::move(value), strong()});
  };
  if (detail <= Detail::whole) add("kernel", "k", std::to_string(number(focus.kernel)));
  add("block", "b", to_string(focus.block));
  add("thread", "t", to_string(focus.thread));
  const bool names_device = detail <= Detail::whole || focus.slot.device != DeviceId{};
  if (names_device) add("device", "d", std::to_string(number(focus.slot.device)), true);
  add("sm", "sm", std::to_string(number(focus.slot.sm)));
  add("warp", "w", std::to_string(number(focus.slot.warp)));
  add("lane", "l", std::to_string(number(focus.lane)));
  add("active", "active ", lanes ? fmt::format("{:08x}", lanes->active.bits()) : "········", true);
  if (detail != Detail::lanes_drawn) return text;
  for (const auto lane : LaneMask::all().lanes()) {
    if (number(lane) % 8 == 0) text.push_back({" "});
    const bool active = lanes && lanes->active.has(lane);
    const auto* const glyph = active ? "■" : lanes && lanes->valid.has(lane) ? "·" : "_";
    text.push_back({glyph, lane == focus.lane ? strong(Color::warning) : active ? CellStyle{Color::good} : muted});
  }
  return text;
}

}  // namespace

void draw_status_line(Model& model, const Canvas& canvas) {
  const auto state = state_badge(model);
  int x = canvas.put(0, 0, fmt::format(" {:5} ", state.text), state.style);
  auto name = target_name(model.session.target());
  if (model.is_replay()) name = "replay of " + name;
  const bool at_work = model.busy_long() && !model.running_long();
  const auto aside = at_work ? elided(model.activity(), 30) + " …" : name;

  if (const auto* const focus = model.view.gpu_focus()) {
    const auto& lanes = model.view.lanes();
    for (const auto detail : {Detail::lanes_drawn, Detail::whole, Detail::words, Detail::letters}) {
      const auto text = coordinates(*focus, lanes, detail);
      const int room = canvas.width() - x - (detail <= Detail::whole ? width_of(name) + 3 : 0);
      if (width_of(text) > room && detail != Detail::letters) continue;
      x = canvas.put(x, 0, text);
      break;
    }
  } else if (const Stop* const stop = model.view.stop()) {
    x = canvas.put(x + 1, 0, describe(model.view.context().focus), strong());
    x = canvas.put(x + 2, 0, elided(stop->detail, canvas.width() / 2), {Color::warning});
  }
  const int room = canvas.width() - x - 3;
  if (room >= std::min(8, width_of(aside))) {
    canvas.put_right(canvas.width() - 1, 0, elided(aside, room), at_work ? strong(Color::warning) : muted);
  } else if (at_work) {
    canvas.put(canvas.width() - 1, 0, U'…', strong(Color::warning));
  }
  canvas.set_row_background(0, Background::bar);
}

}  // namespace warpsight::console
