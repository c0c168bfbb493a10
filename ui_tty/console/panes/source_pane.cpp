#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/build_advice.hpp"
#include "debugger/session/source_names.hpp"
#include "debugger/session/stack.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/panes/pane.hpp"
#include "ui_tty/console/screen/syntax.hpp"

namespace warpsight::console {
namespace {

constexpr std::size_t longest_shown_line = 4096;
constexpr int sideways_step = 8;

// Case counts only if the pattern has a capital.
std::size_t find_match(std::string_view line, std::string_view pattern, std::size_t from = 0) {
  if (pattern.empty() || from > line.size()) return std::string_view::npos;
  const bool exact = std::ranges::any_of(pattern, [](unsigned char letter) { return std::isupper(letter) != 0; });
  const auto same = [&](unsigned char a, unsigned char b) { return (exact ? a : std::tolower(a)) == b; };
  const auto found = std::ranges::search(line.substr(from), pattern, same);
  return found.empty() ? std::string_view::npos : found.data() - line.data();
}

Text with_matches(const Text& text, std::string_view line, std::string_view pattern) {
  if (find_match(line, pattern) == std::string_view::npos) return text;
  std::vector<bool> matched(line.size());
  for (auto at = find_match(line, pattern); at != std::string_view::npos; at = find_match(line, pattern, at + 1)) {
    std::fill_n(matched.begin() + static_cast<std::ptrdiff_t>(at), pattern.size(), true);
  }
  Text marked;
  std::size_t at = 0;
  for (const auto& run : text) {
    for (const char byte : run.text) {
      const CellStyle style = matched[at++] ? badge(Color::warning) : run.style;
      if (marked.empty() || marked.back().style != style) marked.push_back({"", style});
      marked.back().text += byte;
    }
  }
  return marked;
}

struct LineMarks {
  std::uint64_t threads = 0;
  std::uint64_t threads_in_calls = 0;  // Threads in code that was inlined at this line.
  std::optional<bool> breakpoint_enabled;
};

class SourcePane : public Pane {
 public:
  void draw(Model& model, const Canvas& canvas) override {
    follow(model);
    note = base_name(name_);
    if (name_.empty()) {
      draw_nothing(model, canvas);
      return;
    }
    const auto& found = model.view.source(name_);
    if (!require_answer(found, canvas)) return;
    if (file_ != *found) {
      file_ = *found;
      if (file_) in_comment_ = open_comments(file_->lines, language_of(name_));
    }
    if (!file_) {
      draw_message(canvas, missing_source_message(name_));
      return;
    }
    draw_lines(model, canvas);
  }

  bool on_key(Model& model, Key key) override {
    const int line = cursor_.row + 1;
    switch (key) {
      case 'o': ask_for_file(model); return true;
      case 'g':
        model.ask({.label = "Go to line, function or FILE:LINE", .on_answer = [&](auto& to) { go_to(model, to); }});
        return true;
      default: break;
    }
    if (!file_ || name_.empty()) return false;
    switch (key) {
      case keys::left: sideways_ = std::max(0, sideways_ - sideways_step); break;
      case keys::right: sideways_ = std::min<int>(longest_shown_line, sideways_ + sideways_step); break;
      case 'b':
      case keys::function(9): toggle_at(model, line); break;
      case 't': run_to(model, location_of(name_, line)); break;
      case '/':
        model.ask({.label = "Search", .on_answer = [this](const std::string& pattern) {
                     if (!pattern.empty()) pattern_ = pattern;
                     search(1);
                   }});
        break;
      case 'N': search(1); break;
      case 'P': search(-1); break;
      case keys::escape: return !std::exchange(pattern_, "").empty();
      default: return cursor_.on_key(key);
    }
    return true;
  }

  std::vector<Hint> hints() const override {
    if (!pattern_.empty()) return {{"N P", "next, previous match"}, {"Esc", "end search"}};
    return {{"b", "break"}, {"t", "run to here"}, {"/", "search"}, {"g", "go to"}, {"o", "open"}};
  }

 private:
  void show(const Frame& frame) {
    if (!same_file(frame.file, name_)) {
      name_ = frame.line ? frame.file : "";
      file_.reset();
      cursor_.top = 0;
    }
    cursor_.jump(frame.line.value_or(1) - 1);
    sideways_ = 0;
  }

  void follow(Model& model) {
    auto& view = model.view;
    if (view.stop() != nullptr && followed_ != view.view_number()) {
      if (const auto frame = view.place_to_show()) {
        followed_ = view.view_number();
        show(*frame);
      }
    }
    const auto* const program = std::get_if<ProgramTarget>(&model.session.target());
    if (program != nullptr && view.stop() == nullptr && !model.session.has_process() &&
        (name_.empty() || program->path != program_) && !model.busy()) {
      const auto& start = main_.get(model.fetcher, Scope::nothing, program->path,
                                    [&model] { return resolve_location(model.session, ""); });
      if (start.current) {
        program_ = program->path;
        show(start ? *start : Frame{});
      }
    }
    if (program != nullptr && view.stop() != nullptr) program_ = program->path;
    if (const auto wanted = std::exchange(model.wanted_source, std::nullopt)) show(*wanted);
  }

  void draw_nothing(Model& model, const Canvas& canvas) const {
    if (model.view.stop() != nullptr) {
      if (followed_ != model.view.view_number()) return;
      draw_message(canvas, "This code has no line information. " + advice_for_lines(model.session));
    } else if (std::holds_alternative<NoTarget>(model.session.target())) {
      if (!model.busy()) draw_message(canvas, "Nothing is open. Type :file PROGRAM or :open DUMP.");
    } else if (main_.last().current && !model.session.has_process()) {
      draw_message(canvas,
                   "The program's main has no line information: -g adds it.\n\no opens a source file, "
                   ":break KERNEL sets a breakpoint, and r runs the program.");
    } else {
      require_stop(model, canvas);
    }
  }

  std::map<int, LineMarks> marks(Model& model) {
    std::map<int, LineMarks> lines;
    for (const auto& breakpoint : model.session.breakpoints()) {
      const auto mark = [&](int line) {
        auto& enabled = lines[line].breakpoint_enabled;
        enabled = enabled.value_or(false) || breakpoint.request.enabled;
      };
      for (const auto& place : breakpoint.places) {
        if (place.line && same_file(place.file, name_)) mark(*place.line);
      }
      if (const auto line = pending_line(breakpoint)) mark(*line);
    }
    if (model.view.gpu_focus() == nullptr) return lines;
    const auto& warp_map = model.view.warp_map();
    if (!warp_map) return lines;
    if (!warp_map->counts_diverged_lanes) note += " (counts leave out diverged lanes)";
    for (const auto& [frames, threads] : warp_map->places) {
      std::optional<int> inner;
      for (const auto& frame : frames) {
        if (!frame.line || frame.line == inner || !same_file(frame.file, name_)) continue;
        (inner ? lines[*frame.line].threads_in_calls : lines[*frame.line].threads) += threads;
        inner = frame.line;
      }
    }
    return lines;
  }

  // Where a breakpoint was asked for in this file, while its code isn't loaded.
  std::optional<int> pending_line(const Breakpoint& breakpoint) const {
    auto location = breakpoint.request.location;
    std::erase(location, '\'');
    const auto colon = location.rfind(':');
    if (!breakpoint.places.empty() || colon == std::string::npos || !same_file(location.substr(0, colon), name_)) {
      return std::nullopt;
    }
    return parse_unsigned(location.substr(colon + 1));
  }

  int line_here(const std::optional<Frame>& frame) const {
    return frame && same_file(frame->file, name_) ? frame->line.value_or(0) : 0;
  }

  void draw_lines(Model& model, const Canvas& canvas) {
    auto& view = model.view;
    const auto& lines = file_->lines;
    const int current = line_here(view.place());
    const int faulting = view.fault_place() != nullptr ? line_here(*view.fault_place()) : 0;
    if (std::max(current, faulting) > std::ssize(lines)) note += " is too short: not the file that was compiled";
    auto marked = marks(model);
    const int count_width = view.gpu_focus() != nullptr ? 4 : 0;
    const int number_end = count_width + 2 + static_cast<int>(std::to_string(lines.size()).size());
    const auto code = canvas.right_of(number_end + 2);

    cursor_.fit(static_cast<int>(lines.size()), canvas, 2);
    for (int row = cursor_.top; row < cursor_.bottom(); ++row) {
      const int y = row - cursor_.top;
      const int line = row + 1;
      const auto& mark = marked[line];
      if (const auto threads = mark.threads + mark.threads_in_calls; threads > 0) {
        canvas.put_right(count_width, y, short_count(threads), {Color::good, mark.threads > 0});
      }
      if (mark.breakpoint_enabled) canvas.put(count_width + 1, y, *mark.breakpoint_enabled ? U'●' : U'○', {Color::bad});
      const bool selected = active && row == cursor_.row;
      canvas.put_right(number_end, y, std::to_string(line), selected ? badge(Color::plain) : muted);
      if (line == current) canvas.put(number_end, y, U'▶', strong(Color::warning));
      if (line == faulting) canvas.put(number_end, y, U'!', strong(Color::warning));

      bool open = in_comment_[row];
      const auto text = std::string_view(lines[row]).substr(0, longest_shown_line);
      const auto coloured = with_matches(highlight(text, language_of(name_), open), text, pattern_);
      if (code.put(-sideways_, y, coloured) > code.width()) code.put(code.width() - 1, y, U'…', muted);
      if (line == faulting || line == current)
        canvas.set_row_background(y, line == faulting ? Background::fault : Background::current);
      canvas.on_click({0, y, number_end, 1}, [this, &model, line](Point) { toggle_at(model, line); });
    }
  }

  void toggle_at(Model& model, int line) const {
    toggle_breakpoint(model, location_of(name_, line), [name = name_, line](const Frame& place) {
      return place.line == line && same_file(place.file, name);
    });
  }

  void search(int direction) {
    if (pattern_.empty() || !file_) fail("Press / to search.");
    const int count = static_cast<int>(file_->lines.size());
    for (int step = 1; step <= count; ++step) {
      const int row = (cursor_.row + count + direction * step) % count;
      if (find_match(file_->lines[row], pattern_) == std::string_view::npos) continue;
      cursor_.jump(row);
      return;
    }
    fail("'{}' is not in {}.", std::exchange(pattern_, ""), base_name(name_));
  }

  void go_to(Model& model, const std::string& target) {
    if (const auto line = parse_unsigned(target)) {
      cursor_.jump(static_cast<int>(std::min<std::uint64_t>(*line, 1 << 30)) - 1);
    } else if (!target.empty()) {
      model.perform([&model, target] {
        const auto frame = resolve_location(model.session, target);
        if (!frame.line) fail("{} has no line information.", target);
        model.wanted_source = frame;
      });
    }
  }

  void ask_for_file(Model& model) const {
    const auto list = [&model, folder = name_.substr(0, name_.rfind('/') + 1)] {
      auto files = source_files(model.session);
      std::ranges::stable_partition(files, [](auto& file) { return is_user_code({.file = file, .line = 1}); });
      std::ranges::stable_partition(files, [&](auto& file) { return file.starts_with(folder); });
      return files;
    };
    const auto open = [&model](const std::string& file) {
      if (!file.empty()) model.wanted_source = Frame{.file = file, .line = 1};
    };
    model.ask({.kind = Question::Kind::choice, .label = "Open", .on_answer = open, .choices = list});
  }

  std::string name_;
  std::string program_;
  std::shared_ptr<const SourceFile> file_;
  std::vector<bool> in_comment_;
  std::string pattern_;
  ListCursor cursor_;
  int sideways_ = 0;
  std::uint64_t followed_ = 0;
  Query<Frame> main_;
};

}  // namespace

std::unique_ptr<Pane> make_source_pane() { return std::make_unique<SourcePane>(); }

}  // namespace warpsight::console
