#include "debugger/scenario/words.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/scenario/expectation.hpp"

namespace warpsight::scenario {
namespace {

// Word processors and chat programs turn straight quotes into curly ones.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> quote_pairs{
    {{"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}}};
constexpr std::string_view escape_letters = "ntre";
constexpr std::string_view escaped_bytes = "\n\t\r\x1b";

// `text` follows a backslash.
std::string take_escape(std::string_view& text) {
  const char letter = text.front();
  text.remove_prefix(1);
  if (const auto at = escape_letters.find(letter); at != std::string_view::npos) return {escaped_bytes[at]};
  if (contains("\\\"'", {&letter, 1})) return {letter};
  if (letter == 'x' && text.size() >= 2) {
    if (const auto byte = parse_unsigned("0x" + std::string(text.substr(0, 2)))) {
      text.remove_prefix(2);
      return {static_cast<char>(*byte)};
    }
  }
  return {'\\', letter};
}

}  // namespace

void refuse_word(std::string_view what, std::string_view word, const WordList& known) {
  constexpr std::size_t most_listed = 16;
  std::string lower(word);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (const auto meant = closest_word(lower, known)) fail("Unknown {} '{}'. Did you mean '{}'?", what, word, *meant);
  if (known.size() > most_listed) fail("Unknown {} '{}'.", what, word);
  fail("Unknown {} '{}'. Use one of: {}.", what, word, join(known, ", "));
}

std::string_view leading_name(std::string_view text) {
  const auto end = std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
  return {text.begin(), end};
}

bool take_keyword(std::string_view& text, std::string_view keyword) {
  if (leading_name(text) != keyword) return false;
  text = trim(text.substr(keyword.size()));
  return true;
}

std::optional<std::string> take_quoted(std::string_view& text) {
  for (const auto& [opening, closing] : quote_pairs) {
    if (!text.starts_with(opening)) continue;
    std::string content;
    for (auto rest = text.substr(opening.size()); !rest.empty();) {
      if (rest.starts_with(closing)) {
        text = trim(rest.substr(closing.size()));
        return content;
      }
      const char letter = rest.front();
      rest.remove_prefix(1);
      content += letter == '\\' && !rest.empty() ? take_escape(rest) : std::string(1, letter);
    }
    fail("The closing {} is missing.", closing);
  }
  return std::nullopt;
}

std::string quoted_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (const auto at = escaped_bytes.find(letter); at != std::string_view::npos) {
      quoted += {'\\', escape_letters[at]};
    } else if (letter == '"' || letter == '\\') {
      quoted += {'\\', letter};
    } else if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') {
      quoted += fmt::format("\\x{:02x}", letter);
    } else {
      quoted += letter;
    }
  }
  // Bytes that aren't UTF-8 become \xNN too.
  return printable(quoted) + '"';
}

std::string mask_nested(std::string_view text, bool brackets) {
  std::string mask(text);
  std::string_view closing;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto rest = text.substr(at);
    if (!closing.empty()) {
      if (rest.starts_with(closing)) closing = {};
      mask[at] = '_';
      if (rest[0] == '\\' && rest.size() > 1) mask[++at] = '_';
      continue;
    }
    for (const auto& pair : quote_pairs) {
      if (rest.starts_with(pair.first)) closing = pair.second;
    }
    if (brackets && contains("([{", rest.substr(0, 1))) ++depth;
    if (depth > 0 || !closing.empty()) mask[at] = '_';
    if (depth > 0 && contains(")]}", rest.substr(0, 1))) --depth;
  }
  return mask;
}

}  // namespace warpsight::scenario
