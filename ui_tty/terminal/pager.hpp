#pragma once

#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

// Prints through $PAGER, or less, when standard output is a terminal that the text would overflow.
void print_paged(const StyledText& text);

}  // namespace warpsight
