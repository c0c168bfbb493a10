#pragma once

#include "debugger/commands/output.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

// "7", "672..735" or "0..62 by 2"
std::string folded_value(const Fold& fold);
StyledText folded_text(const FoldedValues& values, std::size_t width);
StyledText registers_text(const RegisterTable& registers, std::size_t width);
StyledText memory_text(const MemoryTable& memory);

}  // namespace warpsight
