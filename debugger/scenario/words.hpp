#pragma once

// Reading a scenario's line word by word.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::scenario {

using WordList = std::vector<std::string>;

// "Unknown WHAT 'word'." with the likeliest of `known`, or else all of them if they are few.
[[noreturn]] void refuse_word(std::string_view what, std::string_view word, const WordList& known);

// The letters, digits and underscores that `text` starts with.
std::string_view leading_name(std::string_view text);
// Removes `keyword` and the blanks after it, if it is the leading name.
bool take_keyword(std::string_view& text, std::string_view keyword);
// Removes a string in quotes, with C's escapes, if one comes next. Fails if it is not closed.
std::optional<std::string> take_quoted(std::string_view& text);

// A copy of the same length in which everything inside quotes, and inside brackets if asked, is an underscore. What is
// found in it is at the line's top level.
std::string mask_nested(std::string_view text, bool brackets);

}  // namespace warpsight::scenario
