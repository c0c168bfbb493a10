#pragma once

// Results go to standard output; progress and errors go to standard error.

#include <string_view>

#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

enum class ColorChoice { automatic, always, never };

// Whether it is a terminal that takes escape sequences.
bool is_capable_terminal(int descriptor);

void choose_color(ColorChoice choice);
// By --color, NO_COLOR, TERM and whether the descriptor is a terminal.
bool uses_color(int descriptor);
// Whether the user has refused colour, by --color or NO_COLOR.
bool color_refused();
// Whether the locale is UTF-8. Where it isn't, draw in ASCII.
bool uses_unicode();

// These fail when standard output is closed or full.
void print(const StyledText& text);
void print_raw(std::string_view bytes);

void print_error(std::string_view message);
void print_aside(const StyledText& text);

}  // namespace warpsight
