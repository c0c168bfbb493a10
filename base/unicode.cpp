#include "base/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace warpsight {
namespace {

constexpr std::size_t longest_sequence = 4;
constexpr char32_t replacement_character = 0xfffd;

struct WideEncoding {
  std::string_view mark;
  std::size_t unit_bytes;
  bool little_endian;
};

// The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
constexpr std::array<WideEncoding, 4> wide_encodings{
    {{{"\xff\xfe\0\0", 4}, 4, true}, {{"\0\0\xfe\xff", 4}, 4, false}, {"\xff\xfe", 2, true}, {"\xfe\xff", 2, false}}};

std::string decode_wide(std::string_view bytes, const WideEncoding& encoding) {
  const auto unit_at = [&](std::size_t at) {
    char32_t unit = 0;
    for (std::size_t byte = 0; byte < encoding.unit_bytes; ++byte) {
      const auto position = encoding.little_endian ? encoding.unit_bytes - 1 - byte : byte;
      unit = unit << 8 | static_cast<unsigned char>(bytes[at + position]);
    }
    return unit;
  };
  std::string text;
  for (std::size_t at = 0; at + encoding.unit_bytes <= bytes.size(); at += encoding.unit_bytes) {
    auto code = unit_at(at);
    const bool is_pair = encoding.unit_bytes == 2 && (code & 0xfc00) == 0xd800 && at + 4 <= bytes.size() &&
                         (unit_at(at + 2) & 0xfc00) == 0xdc00;
    if (is_pair) code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(at += 2) & 0x3ff));
    text += utf8(code);
  }
  return text;
}

std::string without_mark(std::string_view bytes) {
  for (const auto& encoding : wide_encodings) {
    if (bytes.starts_with(encoding.mark)) return decode_wide(bytes.substr(encoding.mark.size()), encoding);
  }
  constexpr std::string_view utf8_mark = "\ufeff";
  return std::string(bytes.substr(bytes.starts_with(utf8_mark) ? utf8_mark.size() : 0));
}

bool changes_direction(char32_t code) {
  return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code == 0x200e || code == 0x200f;
}

}  // namespace

std::optional<Character> first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (length <= 0) return std::nullopt;
  return Character{static_cast<char32_t>(code), static_cast<std::size_t>(length)};
}

std::string utf8(char32_t code) {
  if (!utf8proc_codepoint_valid(static_cast<utf8proc_int32_t>(code))) code = replacement_character;
  std::array<utf8proc_uint8_t, longest_sequence> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data())};
}

std::size_t previous_character(std::string_view text, std::size_t at) {
  for (auto length = std::min(at, longest_sequence); length > 1; --length) {
    if (next_character(text, at - length) == at) return at - length;
  }
  return at == 0 ? 0 : at - 1;
}

std::size_t next_character(std::string_view text, std::size_t at) {
  if (at >= text.size()) return text.size();
  const auto character = first_character(text.substr(at));
  return at + (character ? character->bytes : 1);
}

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

std::optional<int> columns_of(char32_t code) {
  const auto point = static_cast<utf8proc_int32_t>(code);
  constexpr std::array undrawn{UTF8PROC_CATEGORY_CN, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CS, UTF8PROC_CATEGORY_ZL,
                               UTF8PROC_CATEGORY_ZP};
  if (changes_direction(code) || std::ranges::count(undrawn, utf8proc_category(point)) > 0) return std::nullopt;
  return utf8proc_charwidth(point);
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto character = static_cast<unsigned char>(text[0]) < 0x80 ? std::nullopt : first_character(text);
    width += character ? columns_of(character->code).value_or(1) : 1;
    text.remove_prefix(character ? character->bytes : 1);
  }
  return width;
}

std::string decode_text_file(std::string_view bytes) {
  auto text = without_mark(bytes);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  while (text.ends_with('\x1a')) text.pop_back();
  return text;
}

}  // namespace warpsight
