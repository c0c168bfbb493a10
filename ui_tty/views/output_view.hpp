#pragma once

#include "debugger/commands/output.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

// `width` is a hint for tables that can wrap.
StyledText output_text(const Output& output, std::size_t width = 100);

// "(warpsight block 0 thread 5,2) "
std::string prompt_text(const RunState& state, const Focus& focus);

}  // namespace warpsight
