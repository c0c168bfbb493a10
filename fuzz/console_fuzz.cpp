// Text that reaches the console from outside: source files, the program's output, and its own saved state.

#include <cstdint>

#include "base/error.hpp"
#include "base/text.hpp"
#include "ui_tty/console/panes/actions.hpp"
#include "ui_tty/console/screen/syntax.hpp"
#include "ui_tty/console/screen/transcript.hpp"
#include "ui_tty/console/state/preferences.hpp"

using namespace warpsight;
using namespace warpsight::console;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  Screen screen(1 + static_cast<int>(size % 40), 4);
  const Canvas canvas(screen);
  for (const auto language : {Language::cuda, Language::python}) {
    bool open = false;
    for (const auto line : split_lines(text)) canvas.put(-1, 0, highlight(line, language, open));
  }
  wrapped(highlight_instruction(text), screen.width());
  elided(text, screen.width());
  Transcript transcript;
  transcript.add_bytes(text.substr(0, size / 2));
  transcript.add_bytes(text.substr(size / 2));
  transcript.draw(canvas);
  screen.text();
  try {
    parse_watch(text);
    parse_preferences(text);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
