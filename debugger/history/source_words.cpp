#include "debugger/history/source_words.hpp"

#include <algorithm>
#include <cctype>

namespace warpsight::history {
namespace {

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

}  // namespace

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto* at = text.begin(); (at = std::find_if(at, text.end(), is_word_letter)) != text.end();) {
    const auto* const end = std::find_if_not(at, text.end(), is_word_letter);
    words.emplace_back(at, end);
    at = end;
  }
  return words;
}

bool has_word(std::string_view text, std::string_view word) { return std::ranges::count(words_in(text), word) != 0; }

}  // namespace warpsight::history
