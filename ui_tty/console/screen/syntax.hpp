#pragma once

// Colours for source code and machine code, one line at a time.

#include <string>
#include <string_view>
#include <vector>

#include "ui_tty/console/screen/canvas.hpp"

namespace warpsight::console {

enum class Language { cuda, python };

Language language_of(std::string_view file);

// `open` says whether a block comment, or in Python a long string, is open where the line starts, and then where it
// ends.
Text highlight(std::string_view line, Language language, bool& open);

// For each line, whether one is open at its start.
std::vector<bool> open_comments(const std::vector<std::string>& lines, Language language);

// SASS, PTX or the host's assembly.
Text highlight_instruction(std::string_view instruction);

}  // namespace warpsight::console
