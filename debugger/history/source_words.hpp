#pragma once

#include <string_view>
#include <vector>

namespace warpsight::history {

// The identifiers and numbers in a piece of source code.
std::vector<std::string_view> words_in(std::string_view text);
bool has_word(std::string_view text, std::string_view word);

}  // namespace warpsight::history
