#include "ui_tty/console/input_line.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ui_tty/terminal/history.hpp"

namespace warpsight::console {
namespace {

constexpr int most_shown_choices = 12;

}  // namespace

void InputLine::open(Question question) {
  close();
  question_ = std::move(question);
  editor_.set(question_->text);
  if (takes_commands() && !history_) history_ = load_history();
  if (!question_->choices) return;
  list_choices([this, list = question_->choices, opened = edits_] {
    auto choices = list();
    if (edits_ == opened) choices_ = std::move(choices);
  });
}

void InputLine::close() {
  question_.reset();
  choices_.clear();
  unfinished_.clear();
  chosen_.row = 0;
  recalled_ = 0;
  ++edits_;
}

void InputLine::list_choices(std::function<void()> work) {
  listing_ = true;
  tasks_.spawn([this, work = std::move(work)] {
    try {
      work();
    } catch (const std::exception& error) {
      model_.tell(error.what(), Color::bad);
    }
    listing_ = false;
    model_.changed();
  });
}

void InputLine::on_key(Key key) {
  using enum Question::Kind;
  const auto kind = question_->kind;
  const bool ends_input = key == keys::control('d') && editor_.text().empty();
  if (kind == yes_or_no) {
    const auto agree = question_->on_answer;
    close();
    if (key == 'y' || key == 'Y' || key == 'q' || key == keys::enter) agree("");
  } else if (kind == input && ends_input) {
    model_.session.send_input("\x04");
  } else if (key == keys::control('c') && !editor_.text().empty()) {
    editor_.set("");
  } else if (key == keys::escape || key == keys::control('c') || key == keys::control('g') || ends_input) {
    close();
  } else if (kind == command) {
    if (!on_command_key(key) && editor_.on_key(key)) recalled_ = 0;
  } else if (key == keys::enter) {
    answer();
  } else if (kind == choice && key != keys::home && key != keys::end && chosen_.on_key(key)) {
    return;
  } else if (editor_.on_key(key)) {
    chosen_.row = 0;
  }
}

void InputLine::answer() {
  const bool stays = question_->kind == Question::Kind::input;
  auto text = stays ? editor_.text() : std::string(trim(editor_.text()));
  if (const auto matches = matching_choices(); chosen_.row < std::ssize(matches)) text = matches[chosen_.row];
  question_->on_answer(text);
  editor_.set("");
  if (!stays) close();
}

bool InputLine::on_command_key(Key key) {
  choices_.clear();
  ++edits_;
  switch (key) {
    case keys::enter: submit_command(); break;
    case keys::tab: complete(); break;
    case keys::up:
    case keys::control('p'): recall(1, false); break;
    case keys::down:
    case keys::control('n'): recall(-1, false); break;
    case keys::control('r'): recall(1, true); break;
    case keys::page_up:
    case keys::page_down: model_.log.on_key(key); break;
    default: return false;
  }
  return true;
}

void InputLine::submit_command() {
  const auto line = editor_.text();
  const bool blank = trim(line).empty();
  if (model_.running_long()) {
    model_.perform([] {});
    return;
  }
  editor_.set("");
  recalled_ = 0;
  if (!blank && (history_->empty() || history_->back() != line)) {
    history_->push_back(line);
    append_history(line);
  }
  model_.activate(PaneId::commands);
  if (blank && unfinished_.empty()) {
    model_.perform([&model = model_] {
      const auto again = model.interpreter.repetition();
      if (!again.empty()) model.execute(again, Echo::everything);
    });
    return;
  }
  unfinished_ += unfinished_.empty() ? line : "\n" + line;
  if (!Interpreter::is_unfinished(unfinished_)) model_.run(std::exchange(unfinished_, ""), Echo::everything);
}

// Skips lines that don't start with what was typed or, with `anywhere`, don't contain it.
void InputLine::recall(int direction, bool anywhere) {
  if (recalled_ == 0) typed_ = editor_.text();
  for (auto back = recalled_ + direction; back <= history_->size(); back += direction) {
    const auto& line = back == 0 ? typed_ : (*history_)[history_->size() - back];
    if (back != 0 && (line == editor_.text() || !(anywhere ? contains(line, typed_) : line.starts_with(typed_))))
      continue;
    recalled_ = back;
    editor_.set(line);
    return;
  }
}

void InputLine::complete() {
  if (model_.busy()) return;
  list_choices([this, start = editor_.text(), asked = edits_] {
    auto lines = model_.interpreter.complete(start);
    if (edits_ != asked || lines.empty()) return;
    auto common = lines[0];
    for (const auto& line : lines) common.erase(std::ranges::mismatch(common, line).in1, common.end());
    if (common.size() >= start.size()) editor_.set(lines.size() == 1 && !common.ends_with('/') ? common + " " : common);
    if (lines.size() > 1) choices_ = std::move(lines);
  });
}

std::vector<std::string> InputLine::matching_choices() const {
  if (question_->kind != Question::Kind::choice) return choices_;
  const auto typed = trim(editor_.text());
  std::vector<std::string> matches;
  std::ranges::copy_if(choices_, std::back_inserter(matches), [&](auto& choice) { return contains(choice, typed); });
  std::ranges::stable_partition(matches, [&](auto& choice) { return choice == typed || base_name(choice) == typed; });
  return matches;
}

void InputLine::draw(const Canvas& canvas) {
  const auto line = canvas.below(canvas.height() - 1);
  const auto kind = question_->kind;
  auto label = question_->label + (question_->label.ends_with('=') || kind == Question::Kind::yes_or_no ? " " : ": ");
  if (takes_commands()) label = unfinished_.empty() ? ": " : "> ";
  const int x = line.put(0, 0, " " + label, strong(kind == Question::Kind::yes_or_no ? Color::warning : Color::accent));
  if (editor_.text().empty()) {
    line.put_right(line.width() - 1, 0,
                   kind == Question::Kind::yes_or_no ? ""
                   : !unfinished_.empty()            ? "end closes the block"
                   : takes_commands()                ? "Tab completes   Enter repeats   Esc leaves"
                                                     : "Esc leaves",
                   muted);
  }
  editor_.draw(line.right_of(x));
  draw_choices(canvas, x - 1);
}

void InputLine::draw_choices(const Canvas& canvas, int x) {
  const auto matches = matching_choices();
  const int count = static_cast<int>(matches.size());
  const int rows = std::min({count, most_shown_choices, canvas.height() - 2});
  if (rows <= 0) return;
  int width = 20;
  for (const auto& match : matches) width = std::max(width, width_of(match) + 2);
  const auto list = canvas.part({x, canvas.height() - 1 - rows, width, rows});
  list.fill({0, 0, width, rows}, U' ');
  chosen_.fit(count, list);
  for (int at = chosen_.top; at < chosen_.bottom(); ++at) {
    const int y = at - chosen_.top;
    const bool selected = !takes_commands() && at == chosen_.row;
    // A long path is cut at its start, since its end is the more useful part.
    list.put(std::min(1, list.width() - 1 - width_of(matches[at])), y, matches[at], selected ? strong() : plain);
    if (selected) list.put(0, y, U'▶', strong(Color::warning));
    list.set_row_background(y, selected ? Background::current : Background::bar);
  }
  if (chosen_.bottom() < count) list.put(list.width() - 1, rows - 1, U'↓', {.background = Background::bar});
}

}  // namespace warpsight::console
