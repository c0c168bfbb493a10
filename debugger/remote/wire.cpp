#include "debugger/remote/wire.hpp"

#include <algorithm>
#include <utility>

namespace warpsight::remote {

std::vector<std::string> printf_formats(std::string_view bytes, std::size_t limit) {
  constexpr std::size_t longest_escape = 4;
  std::vector<std::string> formats;
  for (const char character : bytes) {
    if (formats.empty() || formats.back().size() + longest_escape > limit) formats.emplace_back();
    auto& format = formats.back();
    const auto byte = static_cast<unsigned char>(character);
    const bool looks_like_option = character == '-' && format.empty();
    if (character == '%' || character == '\\') {
      format.append(2, character);
    } else if (byte < ' ' || byte > '~' || character == '\'' || looks_like_option) {
      format += '\\';
      for (const int shift : {6, 3, 0}) format += static_cast<char>('0' + ((byte >> shift) & 7));
    } else {
      format += character;
    }
  }
  return formats;
}

MarkScanner::MarkScanner(std::string opening, Handler on_bytes, Handler on_mark)
    : opening_(std::move(opening)), on_bytes_(std::move(on_bytes)), on_mark_(std::move(on_mark)) {}

std::size_t MarkScanner::unfinished_opening(std::string_view text) const {
  std::size_t length = std::min(text.size(), opening_.size() - 1);
  while (length > 0 && !opening_.starts_with(text.substr(text.size() - length))) --length;
  return length;
}

void MarkScanner::scan(std::string_view bytes) {
  const auto joined = std::exchange(kept_, {}).append(bytes);
  std::string_view text = joined;
  const auto hand_over = [&](std::size_t count) {
    if (count > 0) on_bytes_(text.substr(0, count));
    text.remove_prefix(count);
  };
  for (auto start = text.find(opening_); start != std::string_view::npos; start = text.find(opening_)) {
    hand_over(start);
    const auto words = text.substr(opening_.size(), max_words_length);
    if (const auto end = words.find('\n'); end != std::string_view::npos) {
      on_mark_(words.substr(0, end));
      text.remove_prefix(opening_.size() + end + 1);
    } else if (words.size() == max_words_length) {
      hand_over(opening_.size());
    } else {
      kept_ = text;
      return;
    }
  }
  hand_over(text.size() - unfinished_opening(text));
  kept_ = text;
}

}  // namespace warpsight::remote
