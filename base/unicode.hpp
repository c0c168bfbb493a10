#pragma once

// Decoding text and measuring its width on a terminal. Text is UTF-8 everywhere else, but may hold stray bytes.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace warpsight {

struct Character {
  char32_t code = 0;
  std::size_t bytes = 0;
};

// Empty unless `text` starts with a well-formed UTF-8 sequence.
std::optional<Character> first_character(std::string_view text);
// A surrogate, or a number beyond Unicode, becomes U+FFFD.
std::string utf8(char32_t code);

// Where the character before or after byte `at` starts. A stray byte counts as a character.
std::size_t previous_character(std::string_view text, std::size_t at);
std::size_t next_character(std::string_view text, std::size_t at);
// Whether this byte is the second or a later one of its character.
bool continues_character(char byte);

// The columns that a terminal gives the character: 0, 1 or 2. Empty for one that is not to be drawn, such as a control
// character, an unassigned one, or a mark that would reverse the direction of the line.
std::optional<int> columns_of(char32_t code);
// A stray byte, or a character that is not to be drawn, counts as one column.
std::size_t display_width(std::string_view text);

// A text file as an editor or a shell saved it, as UTF-8 with no byte order mark. A mark tells UTF-16 and UTF-32,
// which Windows PowerShell's redirection and some editors write. Lines that end in CR alone get LF, and DOS's final
// Ctrl-Z is dropped. Other bytes pass unchanged.
std::string decode_text_file(std::string_view bytes);

}  // namespace warpsight
