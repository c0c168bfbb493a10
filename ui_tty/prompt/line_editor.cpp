#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cwchar>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "ui_tty/prompt/line_reader.hpp"
#include "ui_tty/terminal/history.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/terminal/terminfo.hpp"

namespace warpsight {
namespace {

// libedit asks us for each character, and we wait for it on the event loop.
class LineEditor : public LineReader {
 public:
  explicit LineEditor(Completer complete) : complete_(std::move(complete)) {
    constexpr int lines_kept = 2000;
    const SystemTerminfo terminfo;
    editor_ = el_init("warpsight", stdin, stdout, stderr);
    HistEvent event{};
    history(history_, &event, H_SETSIZE, lines_kept);
    history(history_, &event, H_SETUNIQUE, 1);
    for (const auto& line : load_history()) history(history_, &event, H_ENTER, line.c_str());
    el_set(editor_, EL_CLIENTDATA, this);
    el_set(editor_, EL_EDITOR, "emacs");
    el_set(editor_, EL_HIST, history, history_);
    el_set(editor_, EL_PROMPT, +[](EditLine* editor) { return owner(editor).prompt_.data(); });
    el_wset(editor_, EL_GETCFN, +[](EditLine* editor, wchar_t* letter) { return owner(editor).next_letter(*letter); });
    el_set(
        editor_, EL_ADDFN, "complete", "Complete the word",
        +[](EditLine* editor, int) { return owner(editor).complete(); });
    el_set(editor_, EL_BIND, "^I", "complete", nullptr);
    el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    el_set(editor_, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
    el_source(editor_, nullptr);
  }

  ~LineEditor() override {
    el_end(editor_);
    history_end(history_);
  }
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  std::optional<std::string> read(const std::string& prompt) override {
    prompt_ = prompt;
    discarded_ = false;
    editing_ = true;
    int count = 0;
    const char* const typed = abandoned_ ? nullptr : el_gets(editor_, &count);
    editing_ = false;
    if (typed == nullptr || discarded_) {
      std::fputs(discarded_ ? "^C\n" : "\n", stdout);
      std::fflush(stdout);
      return discarded_ && !abandoned_ ? std::optional<std::string>(discarded_line) : std::nullopt;
    }
    std::string line(typed);
    if (line.ends_with('\n')) line.pop_back();
    if (!trim(line).empty()) {
      HistEvent event{};
      if (history(history_, &event, H_ENTER, line.c_str()) > 0) append_history(line);
    }
    return line;
  }

  void discard() override {
    discarded_ = true;
    readable_.set();
  }

  void abandon() override {
    abandoned_ = true;
    readable_.set();
  }

  void print_above(const std::function<void()>& print) override {
    if (editing_) print_raw("\r\x1b[K");
    print();
    if (editing_) el_set(editor_, EL_REFRESH);
  }

 private:
  static LineEditor& owner(EditLine* editor) {
    void* data = nullptr;
    el_get(editor, EL_CLIENTDATA, &data);
    return *static_cast<LineEditor*>(data);
  }

  // Returns 1 when it has read a character and 0 at the end, as libedit expects.
  int next_letter(wchar_t& letter) {
    std::mbstate_t state{};
    while (true) {
      readable_ = {};
      if (!discarded_ && !abandoned_) {
        const ReadWatch watch(STDIN_FILENO, [this] { readable_.set(); });
        readable_.get();
      }
      char byte = 0;
      if (discarded_ || abandoned_ || ::read(STDIN_FILENO, &byte, 1) != 1) return 0;
      const auto length = std::mbrtowc(&letter, &byte, 1, &state);
      if (length == static_cast<std::size_t>(-1)) state = {};
      if (length <= 1) return 1;
    }
  }

  unsigned char complete() {
    constexpr std::size_t most_listed = 100;
    const LineInfo* const line = el_line(editor_);
    const std::string start(line->buffer, line->cursor);
    auto lines = complete_(start);
    std::erase_if(lines, [&](const auto& candidate) { return !candidate.starts_with(start); });
    if (lines.empty()) return CC_REFRESH_BEEP;
    std::string common(lines.front().begin(), std::ranges::mismatch(lines.front(), lines.back()).in1);
    if (lines.size() == 1 && !common.ends_with('/')) common += ' ';
    if (common.size() > start.size()) {
      el_insertstr(editor_, common.c_str() + start.size());
      return CC_REFRESH;
    }
    const auto total = lines.size();
    lines.resize(std::min(total, most_listed));
    for (auto& candidate : lines) candidate.erase(0, start.rfind(' ') + 1);
    std::fputs(printable('\n' + join(lines, "  ") + (total > most_listed ? "  ...\n" : "\n")).c_str(), stdout);
    return CC_REDISPLAY;
  }

  Completer complete_;
  History* history_ = history_init();
  EditLine* editor_ = nullptr;
  std::string prompt_;
  Future<> readable_;
  bool editing_ = false;
  bool discarded_ = false;
  bool abandoned_ = false;
  SignalWatch terminal_changes_{{SIGWINCH, SIGCONT}, [this](int signal) {
                                  el_resize(editor_);
                                  if (signal != SIGCONT || !editing_) return;
                                  el_set(editor_, EL_PREP_TERM, 0);
                                  el_set(editor_, EL_PREP_TERM, 1);
                                  el_set(editor_, EL_REFRESH);
                                }};
};

}  // namespace

std::unique_ptr<LineReader> make_line_editor(LineReader::Completer complete) {
  return std::make_unique<LineEditor>(std::move(complete));
}

}  // namespace warpsight
