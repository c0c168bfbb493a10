#include "ui_tty/console/console.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "ui_tty/console/chrome.hpp"
#include "ui_tty/console/keymap.hpp"

namespace warpsight::console {
namespace {

constexpr int wheel_rows = 3;
constexpr int least_width = 20;
constexpr int least_height = 5;

Key with_vi_arrows(Key key) {
  switch (key) {
    case 'h': return keys::left;
    case 'j': return keys::down;
    case 'k': return keys::up;
    case 'l': return keys::right;
    case keys::control('b'):
    case keys::control('u'): return keys::page_up;
    case keys::control('f'):
    case keys::control('d'): return keys::page_down;
    case 'G': return keys::end;
    default: return key;
  }
}

template <class T>
const T& neighbour(const std::vector<T>& items, const T& item, int direction) {
  return items[(&item - items.data() + items.size() + direction) % items.size()];
}

}  // namespace

Console::Console(Interpreter& interpreter, std::function<void()> on_change)
    : model_(interpreter, std::move(on_change)),
      panes_{make_source_pane(),    make_sass_pane(),  make_ptx_pane(),         make_locals_pane(),
             make_registers_pane(), make_stack_pane(), make_breakpoints_pane(), make_watch_pane(),
             make_memory_pane(),    make_gpu_pane(),   make_diagnosis_pane(),   make_output_pane(),
             make_commands_pane()} {
  model_.after_job = [this] {
    preference_sync_.follow_target();
    if (!in_script_ || !model_.has_queue()) preference_sync_.restore_breakpoints();
    in_script_ = in_script_ && model_.has_queue();
    preference_sync_.save();
  };
}

Console::~Console() {
  model_.stop_work();
  preference_sync_.save();
}

void Console::start(const Startup& startup) {
  // A script names its breakpoints by number, so remembered ones are set after it, or just before its final `run`.
  in_script_ = !startup.commands.empty();
  model_.enqueue([this, open = startup.open] {
    model_.set_activity("opening");
    try {
      if (open) model_.present(open(), Echo::everything);
    } catch (const std::exception& error) {
      open_failure_ = error.what();
      model_.interrupt();
    }
  });
  const auto failed_file = std::make_shared<int>(0);
  for (const auto& command : startup.commands) {
    if (open_failure_) break;
    const auto* const spec = model_.interpreter.find(command.text);
    const bool is_final_run =
        &command == &startup.commands.back() && spec != nullptr && (spec->name == "run" || spec->name == "start");
    model_.enqueue([this, command, is_final_run, failed_file] {
      if (command.file != 0 && command.file == *failed_file) return;
      if (is_final_run) preference_sync_.restore_breakpoints();
      try {
        const auto outputs = model_.execute(command.text, Echo::everything);
        const auto only_here = [](const Output& item) {
          return std::holds_alternative<PrintedValue>(item) || std::holds_alternative<FoldedValues>(item) ||
                 std::holds_alternative<MemoryTable>(item) || std::holds_alternative<RegisterTable>(item);
        };
        if (!outputs.empty() && only_here(outputs[0])) model_.raise(PaneId::commands);
      } catch (const Error& error) {
        *failed_file = command.file;
        fail("{}{}{}", command.origin, command.origin.empty() ? "" : ": ", error.what());
      }
    });
  }
}

const Area* Console::area_of(PaneId id) const {
  const auto found =
      std::ranges::find_if(areas_, [&](const Area& area) { return std::ranges::count(area.tabs, id) > 0; });
  return found != areas_.end() ? &*found : nullptr;
}

LayoutNeeds Console::needs() const {
  const auto& preferences = model_.preferences;
  const auto& message = model_.status_message;
  const int message_rows = message && !input_.is_open() ? rows_of(*message, screen_.width()) : 0;
  const bool keeps_key_bar = message && message->is_notice;
  return {.source_missing = source_missing_,
          .memory_in_use = !preferences.memory.expression.empty(),
          .has_watches = !preferences.watches.empty(),
          .rows_kept = std::max(0, message_rows - (keeps_key_bar ? 0 : 1)),
          .has_output = !model_.output.empty(),
          .is_dump = model_.is_dump()};
}

void Console::arrange(int width, int height) {
  const auto missing = model_.view.source_missing();
  if (missing && *missing != source_missing_) {
    source_missing_ = *missing;
    model_.raise(source_missing_ ? PaneId::sass : PaneId::source);
    if (!source_missing_ && arrangement().active == PaneId::sass) arrangement().active = PaneId::source;
  }
  if (model_.wanted_source) model_.raise(PaneId::source);
  areas_ = lay_out(width, height, arrangement(), needs());
  arrangement().active = area_of(arrangement().active)->front;
}

const Screen& Console::draw(int width, int height) {
  screen_ = Screen(width, height);
  screen_outdated_ = false;
  const Canvas canvas(screen_);
  areas_.clear();
  if (width < least_width || height < least_height) {
    canvas.put(0, 0, "Too small");
    return screen_;
  }
  model_.fetcher.begin_frame(!model_.has_queue());
  model_.view.follow(model_.running_long());
  arrange(width, height);
  draw_status_line(model_, canvas.part({0, 0, width, 1}));
  if (help_top_) {
    draw_help(model_, canvas.part({0, 1, width, height - 2}), *help_top_);
    canvas.put(1, height - 1,
               {{"↑↓", strong(Color::accent)}, {" scroll  "}, {"Esc", strong(Color::accent)}, {" back"}});
    return screen_;
  }
  for (const auto& area : areas_) {
    auto& shown = pane(area.front);
    shown.active = area.front == arrangement().active;
    shown.note.clear();
    model_.fetcher.take_overdue();
    shown.draw(model_, canvas.part(area.inside));
    draw_area_frame(model_, canvas, area, shown.note, model_.fetcher.take_overdue());
  }
  draw_foot(canvas);
  return screen_;
}

void Console::draw_foot(const Canvas& canvas) {
  // While the command line is open, the Commands pane already shows the message.
  const Area* const log = area_of(PaneId::commands);
  const bool said =
      input_.takes_commands() && log != nullptr && log->front == PaneId::commands && !model_.running_long();
  const bool keeps_key_bar = !model_.status_message || model_.status_message->is_notice;
  if (model_.status_message && !said)
    draw_status_message(canvas, *model_.status_message, input_.is_open() || keeps_key_bar);
  if (input_.is_open()) {
    input_.draw(canvas);
  } else if (keeps_key_bar) {
    // In a code pane, the keys that run the program come first. In any other, the pane's own keys do.
    auto hints = state_hints(model_);
    const auto own = pane(arrangement().active).hints();
    const bool in_code = arrangement().active <= PaneId::ptx;
    const auto motions = std::ranges::find(hints, ",.", &Hint::keys) - hints.begin();
    const bool can_break = !model_.is_dump() && !model_.is_replay() && !model_.running_long();
    if (in_code && can_break) hints.insert(hints.begin() + motions, {"b", "break"});
    if (in_code) hints.insert(hints.end(), {{"w", "watch"}, {":", "command"}});
    for (auto at = in_code ? std::ssize(hints) : 0; const auto& hint : own) {
      if (can_break || !in_code || hint.keys.find_first_of("bti") != 0) hints.insert(hints.begin() + at++, hint);
    }
    hints.insert(hints.end(), {{"Tab", "pane"}, {"z", arrangement().zoomed ? "unzoom" : "zoom"}, {":", "command"}});
    if (arrangement().zoomed) hints.insert(hints.begin(), {"z", "unzoom"});
    draw_hints(canvas.below(canvas.height() - 1), hints);
  }
}

void Console::on_input(const Input& input) {
  // A key acts on what is shown, so keys that arrive together each need the screen that the last one left.
  if (screen_outdated_ && !input_.is_open()) draw(screen_.width(), screen_.height());
  screen_outdated_ = true;
  model_.status_message.reset();
  try {
    dispatch(input);
  } catch (const Error& error) {
    model_.tell(error.what(), Color::bad);
  }
  open_question();
  if (!input_.takes_commands() && before_commands_) {
    if (arrangement().active == PaneId::commands) arrangement().active = *before_commands_;
    before_commands_.reset();
  }
  save_timer_.start(std::chrono::seconds(1), [this] { preference_sync_.save(); });
}

void Console::open_question() {
  if (!model_.question) return;
  input_.open(*std::exchange(model_.question, std::nullopt));
  if (!input_.takes_commands()) return;
  before_commands_ = arrangement().active;
  model_.activate(PaneId::commands);
}

void Console::dispatch(const Input& input) {
  const Key key = input.key;
  if (key == keys::paste_start || key == keys::paste_end) {
    // Pasted text must never be taken for single keys.
    pasting_ = key == keys::paste_start;
    help_top_.reset();
    if (pasting_ && !input_.is_open()) model_.ask({.kind = Question::Kind::command});
  } else if (pasting_ && key != keys::control('c')) {
    if (input_.is_open()) input_.on_key(key == keys::tab ? U' ' : key);
  } else if (key == keys::control('c') && (model_.busy() || model_.running_long())) {
    model_.interrupt();
  } else if (help_top_) {
    on_help_key(with_vi_arrows(key));
  } else if (key == keys::click || key == keys::wheel_up || key == keys::wheel_down) {
    on_pointer(input);
  } else if (input_.is_open()) {
    input_.on_key(key);
  } else {
    on_key(with_vi_arrows(key));
  }
}

void Console::on_key(Key key) {
  if (pane(arrangement().active).on_key(model_, key) || on_layout_key(key) || press_bound_key(model_, key)) return;
  switch (key) {
    case '?':
    case keys::function(1): help_top_ = 0; break;
    case 'q': quit(); break;
    case keys::control('c'):
      pasting_ = false;
      model_.tell("Nothing is running. q quits.");
      break;
    case '/':
    case 'g':
    case 'o':
      model_.activate(PaneId::source);
      pane(PaneId::source).on_key(model_, key);
      break;
    case 'b':
    case 't':
    case keys::function(9): {
      const Area* const code = area_of(PaneId::source);
      if (code == nullptr || code->front > PaneId::ptx || !pane(code->front).on_key(model_, key)) {
        fail("Choose a line in the source first, or type :break PLACE.");
      }
      break;
    }
    default: break;
  }
}

bool Console::on_layout_key(Key key) {
  const Area* const area = area_of(arrangement().active);
  if (key == ':') {
    model_.ask({.kind = Question::Kind::command});
  } else if (const auto named = pane_with_key(key)) {
    model_.activate(*named);
  } else if (key == 'z' || (key == keys::escape && arrangement().zoomed)) {
    arrangement().zoomed = !arrangement().zoomed;
  } else if (key == keys::escape) {
    model_.activate(source_missing_ ? PaneId::sass : PaneId::source);
  } else if (area != nullptr && (key == keys::tab || key == keys::back_tab)) {
    auto unzoomed = arrangement();
    unzoomed.zoomed = false;
    const auto areas = lay_out(screen_.width(), std::max(screen_.height(), 24), unzoomed, needs());
    const auto here =
        std::ranges::find_if(areas, [&](auto& one) { return std::ranges::count(one.tabs, area->front) > 0; });
    model_.activate(neighbour(areas, *here, key == keys::tab ? 1 : -1).front);
  } else if (area != nullptr && (key == '(' || key == ')')) {
    model_.activate(neighbour(area->tabs, *std::ranges::find(area->tabs, area->front), key == ')' ? 1 : -1));
  } else if (area != nullptr && (key == '+' || key == '-')) {
    const bool at_top = area->frame.y <= 1 || (area->front >= PaneId::locals && area->front <= PaneId::breakpoints);
    const int limit = screen_.height() / 2;
    arrangement().extra_rows = std::clamp(arrangement().extra_rows + (at_top == (key == '+') ? 1 : -1), -limit, limit);
  } else {
    return false;
  }
  return true;
}

void Console::on_help_key(Key key) {
  const int page = screen_.height() - 3;
  switch (key) {
    case keys::up:
    case keys::wheel_up: --*help_top_; break;
    case keys::down:
    case keys::wheel_down: ++*help_top_; break;
    case keys::page_up: *help_top_ -= page; break;
    case ' ':
    case keys::page_down: *help_top_ += page; break;
    default: help_top_.reset();
  }
}

void Console::on_pointer(const Input& input) {
  const auto [x, y] = input.pointer;
  const auto area = std::ranges::find_if(areas_, [&](const Area& one) { return one.frame.contains(x, y); });
  if (area == areas_.end()) return;
  if (input.key == keys::click) {
    if (input_.takes_commands() && area->front != PaneId::commands) input_.on_key(keys::escape);
    if (!input_.is_open()) model_.activate(area->front);
    screen_.click(input.pointer);
    return;
  }
  for (int row = 0; row < wheel_rows; ++row) {
    pane(area->front).on_key(model_, input.key == keys::wheel_up ? keys::up : keys::down);
  }
}

void Console::quit() {
  auto& memory = model_.interpreter.memory();
  if (!model_.session.has_process() || model_.is_replay()) {
    memory.wants_quit = true;
    return;
  }
  const bool attached = std::holds_alternative<AttachedTarget>(model_.session.target());
  model_.ask({.kind = Question::Kind::yes_or_no,
              .label = attached ? "Let the process go on, and quit? (y/n)" : "End the program and quit? (y/n)",
              .on_answer = [&memory](auto&) { memory.wants_quit = true; }});
}

}  // namespace warpsight::console
