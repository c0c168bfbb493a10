#include "ui_tty/console/screen/terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "base/error.hpp"
#include "base/process.hpp"
#include "ui_tty/console/screen/crash_guard.hpp"
#include "ui_tty/console/screen/glyphs.hpp"
#include "ui_tty/console/screen/palette.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/terminal/terminfo.hpp"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

// From term.h, whose hundreds of macros have names like `lines` and `tab`.
extern "C" {
struct term;
int setupterm(const char*, int, int*);
int del_curterm(term*);
term* set_curterm(term*);
}

namespace warpsight::console {
namespace {

constexpr int escape_delay_ms = 25;
constexpr int paste_start_code = KEY_MAX + 1000;
constexpr int paste_end_code = KEY_MAX + 1001;

std::string terminal_name() { return environment_variable("TERM"); }

// Returns the capability without its padding, such as "$<2>".
std::string capability(const char* name) {
  const char* const found = tigetstr(name);
  std::string text = found == nullptr || reinterpret_cast<std::intptr_t>(found) == -1 ? "" : found;
  for (auto at = text.find("$<"); at != std::string::npos; at = text.find("$<")) {
    text.erase(at, text.find('>', at) - at + 1);
  }
  return text;
}

// Returns TERM, or xterm if this machine has no description of TERM, as often happens over SSH.
std::optional<std::string> usable_description() {
  const auto name = terminal_name();
  if (name.empty() || name == "dumb" || name == "unknown") return std::nullopt;
  for (const auto& candidate : {name, std::string("xterm-256color"), std::string("xterm"), std::string("vt100")}) {
    const SystemTerminfo terminfo(candidate);
    int found = 0;
    if (setupterm(candidate.c_str(), STDOUT_FILENO, &found) != OK) continue;
    const bool moves = !capability("cup").empty();
    del_curterm(set_curterm(nullptr));
    return moves ? std::optional(candidate) : std::nullopt;
  }
  return std::nullopt;
}

Key key_for(wint_t code) {
  static const std::map<wint_t, Key> named{{KEY_UP, keys::up},
                                           {KEY_DOWN, keys::down},
                                           {KEY_LEFT, keys::left},
                                           {KEY_RIGHT, keys::right},
                                           {KEY_PPAGE, keys::page_up},
                                           {KEY_NPAGE, keys::page_down},
                                           {KEY_HOME, keys::home},
                                           {KEY_END, keys::end},
                                           {KEY_DC, keys::erase},
                                           {KEY_BTAB, keys::back_tab},
                                           {KEY_ENTER, keys::enter},
                                           {KEY_BACKSPACE, keys::backspace},
                                           {paste_start_code, keys::paste_start},
                                           {paste_end_code, keys::paste_end}};
  if (code > KEY_F0 && code <= KEY_F(12)) return keys::function(static_cast<int>(code - KEY_F0));
  const auto found = named.find(code);
  return found != named.end() ? found->second : 0;
}

// Terminals send these whatever their descriptions say.
void define_common_keys() {
  static constexpr std::array<std::pair<const char*, int>, 14> common{{{"\x1b[A", KEY_UP},
                                                                       {"\x1b[B", KEY_DOWN},
                                                                       {"\x1b[C", KEY_RIGHT},
                                                                       {"\x1b[D", KEY_LEFT},
                                                                       {"\x1b[H", KEY_HOME},
                                                                       {"\x1b[F", KEY_END},
                                                                       {"\x1b[1~", KEY_HOME},
                                                                       {"\x1b[4~", KEY_END},
                                                                       {"\x1b[3~", KEY_DC},
                                                                       {"\x1b[5~", KEY_PPAGE},
                                                                       {"\x1b[6~", KEY_NPAGE},
                                                                       {"\x1b[Z", KEY_BTAB},
                                                                       {"\x1b[200~", paste_start_code},
                                                                       {"\x1b[201~", paste_end_code}}};
  for (const auto& [sequence, code] : common) {
    define_key(sequence, 0);
    define_key(sequence, code);
  }
}

Input mouse_input() {
  MEVENT event{};
  if (getmouse(&event) != OK) return {};
  const Key key = (event.bstate & BUTTON1_PRESSED) != 0   ? keys::click
                  : (event.bstate & BUTTON4_PRESSED) != 0 ? keys::wheel_up
                  : (event.bstate & BUTTON5_PRESSED) != 0 ? keys::wheel_down
                                                          : 0;
  return {key, {event.x, event.y}};
}

// Skips an unknown escape sequence, so that its bytes aren't taken for keys. Returns false for a lone Esc.
bool skip_escape_sequence() {
  wint_t next = 0;
  const int kind = wget_wch(stdscr, &next);
  if (kind == ERR) return false;
  if (kind == KEY_CODE_YES || (next != '[' && next != 'O')) {
    kind == KEY_CODE_YES ? ungetch(static_cast<int>(next)) : unget_wch(static_cast<wchar_t>(next));
    return false;
  }
  while (wget_wch(stdscr, &next) == OK && next < '@') {
  }
  return true;
}

}  // namespace

bool terminal_is_capable() { return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0 && usable_description(); }

struct Terminal::State {
  SCREEN* curses = nullptr;
  const Palette* colors = nullptr;
  Repertoire repertoire = Repertoire::unicode;
  bool marks_pastes = false;
  Screen shown{0, 0};
  std::optional<CrashGuard> guard;

  void mark_pastes(bool on) const {
    if (!marks_pastes) return;
    std::fputs(on ? "\x1b[?2004h" : "\x1b[?2004l", stdout);
    std::fflush(stdout);
  }

  void choose_colors() {
    if (color_refused() || !has_colors() || start_color() != OK || use_default_colors() != OK) return;
    // Direct-colour terminals number their colours differently beyond the first eight.
    colors = COLORS == 256 ? &many_colors : &eight_colors;
    for (int background = 0; background < background_count; ++background) {
      const auto& foregrounds = colors->backgrounds[background] < 0 ? colors->on_plain : colors->on_background;
      for (int color = background == 0 ? 1 : 0; color < color_count; ++color) {
        init_pair(static_cast<short>(background * color_count + color), foregrounds[color],
                  colors->backgrounds[background]);
      }
    }
  }

  void draw(int x, int y, const Cell& cell, bool wide) const {
    const CellStyle style = cell.style;
    const int background = static_cast<int>(style.background);
    const bool lacks_background = background != 0 && (colors == nullptr || colors->backgrounds[background] < 0);
    const bool coloured = colors != nullptr && !lacks_background;
    attr_t attributes = style.bold ? A_BOLD : A_NORMAL;
    const bool emphasised = style.background == Background::current || style.background == Background::fault;
    if (lacks_background && emphasised) attributes |= A_BOLD;
    if (style.reverse != (lacks_background && !emphasised)) attributes |= A_REVERSE;
    if (style.color == Color::muted && background == 0 && colors != &many_colors) attributes |= A_DIM;
    const int pair = !coloured ? 0 : (style.reverse ? 0 : background * color_count) + static_cast<int>(style.color);

    const bool ascii = repertoire == Repertoire::ascii;
    const std::array<wchar_t, 3> glyphs{static_cast<wchar_t>(glyph_for(cell.glyph, repertoire)),
                                        static_cast<wchar_t>(ascii ? 0 : cell.accent), 0};
    cchar_t character{};
    setcchar(&character, glyphs.data(), attributes, static_cast<short>(pair), nullptr);
    mvwadd_wch(stdscr, y, x, &character);
    if (wide && ascii) wadd_wch(stdscr, &character);
  }
};

Terminal::Terminal() : state_(std::make_unique<State>()) {
  const auto description = usable_description();
  const SystemTerminfo terminfo(description.value_or(""));
  termios original{};
  use_tioctl(true);
  if (description && tcgetattr(STDIN_FILENO, &original) == 0) {
    state_->curses = newterm(description->c_str(), stdout, stdin);
  }
  if (state_->curses == nullptr) fail("Can't draw on this terminal (TERM={}). Use --plain.", terminal_name());

  const bool linux_console = description->starts_with("linux");
  state_->repertoire = !uses_unicode() || description->starts_with("vt") ? Repertoire::ascii
                       : linux_console                                   ? Repertoire::console_font
                                                                         : Repertoire::unicode;
  state_->marks_pastes = !linux_console && !capability("kmous").empty();
  auto farewell = capability("sgr0") + capability("op") + capability("cnorm") + capability("rmkx");
  if (!capability("kmous").empty()) farewell += "\x1b[?1006l\x1b[?1000l\x1b[?2004l";
  farewell += capability("rmcup").empty() ? capability("clear") : capability("rmcup");
  state_->guard.emplace(original, farewell);

  raw();
  noecho();
  nonl();
  keypad(stdscr, true);
  nodelay(stdscr, true);
  typeahead(-1);
  set_escdelay(escape_delay_ms);
  define_common_keys();
  mouseinterval(0);
  mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, nullptr);
  state_->choose_colors();
  state_->mark_pastes(true);
  refit();
}

Terminal::~Terminal() {
  state_->mark_pastes(false);
  endwin();
  delscreen(state_->curses);
}

Rect Terminal::size() const { return {0, 0, COLS, LINES}; }

void Terminal::show(const Screen& screen) {
  const auto& shown = state_->shown;
  const bool comparable = shown.width() == screen.width() && shown.height() == screen.height();
  for (int y = 0; y < screen.height(); ++y) {
    const auto* const row = &screen.at(0, y);
    if (comparable && std::equal(row, row + screen.width(), &shown.at(0, y))) continue;
    for (int x = 0; x < screen.width(); ++x) {
      if (row[x].glyph != 0) state_->draw(x, y, row[x], x + 1 < screen.width() && row[x + 1].glyph == 0);
    }
  }
  const bool typing = screen.caret.x >= 0;
  curs_set(typing ? 1 : 0);
  wmove(stdscr, typing ? screen.caret.y : screen.height() - 1, typing ? screen.caret.x : screen.width() - 1);
  wrefresh(stdscr);
  state_->shown = screen;
}

std::optional<std::vector<Input>> Terminal::read() {
  pollfd query{.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&query, 1, 0) > 0 && (query.revents & (POLLHUP | POLLERR | POLLNVAL)) != 0) return std::nullopt;
  std::vector<Input> inputs;
  wint_t code = 0;
  for (int kind = 0; (kind = wget_wch(stdscr, &code)) != ERR;) {
    Input input{code};
    if (kind == KEY_CODE_YES) {
      input = code == KEY_MOUSE ? mouse_input() : Input{key_for(code)};
    } else if (code == '\n' || code == '\b') {
      input.key = code == '\n' ? keys::enter : keys::backspace;
    } else if (code == keys::escape && skip_escape_sequence()) {
      continue;
    }
    if (input.key != 0) inputs.push_back(input);
  }
  return inputs;
}

void Terminal::refit() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0) {
    resize_term(size.ws_row, size.ws_col);
  }
  clearok(curscr, true);
  state_->shown = {0, 0};
}

void Terminal::suspend() {
  state_->mark_pastes(false);
  endwin();
  // Use SIGTSTP, not SIGSTOP: the kernel ignores it where no shell could continue us.
  struct sigaction stop{};
  struct sigaction caught{};
  stop.sa_handler = SIG_DFL;
  sigaction(SIGTSTP, &stop, &caught);
  kill(0, SIGTSTP);
  sigaction(SIGTSTP, &caught, nullptr);
  reset_prog_mode();
  state_->mark_pastes(true);
  refit();
}

}  // namespace warpsight::console
