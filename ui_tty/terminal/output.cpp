#include "ui_tty/terminal/output.hpp"

#include <langinfo.h>
#include <unistd.h>

#include <cstdio>

#include "base/files.hpp"
#include "base/process.hpp"

namespace warpsight {
namespace {

ColorChoice color_choice = ColorChoice::automatic;

}  // namespace

void choose_color(ColorChoice choice) { color_choice = choice; }

bool color_refused() {
  return color_choice == ColorChoice::never ||
         (color_choice == ColorChoice::automatic && !environment_variable("NO_COLOR").empty());
}

bool is_capable_terminal(int descriptor) {
  const auto name = environment_variable("TERM");
  return isatty(descriptor) != 0 && !name.empty() && name != "dumb";
}

bool uses_color(int descriptor) {
  if (color_choice == ColorChoice::always) return true;
  return !color_refused() && is_capable_terminal(descriptor);
}

bool uses_unicode() { return std::string_view(nl_langinfo(CODESET)) == "UTF-8"; }

void print(const StyledText& text) { print_raw(render(text, uses_color(STDOUT_FILENO))); }

void print_raw(std::string_view bytes) { write_all(STDOUT_FILENO, bytes, "to standard output"); }

void print_error(std::string_view message) { print_aside(styled(message, Style::bad)); }

void print_aside(const StyledText& text) { std::fputs(render(text, uses_color(STDERR_FILENO)).c_str(), stderr); }

}  // namespace warpsight
