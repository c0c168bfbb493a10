#pragma once

// What views produce. A style says what a piece of text is; the prompt and the console each decide how that looks.

#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

enum class Style { plain, heading, muted, good, warning, bad, place, name, number, keyword, string, comment };

struct Span {
  std::string text;
  Style style = Style::plain;
};

using Line = std::vector<Span>;
using StyledText = std::vector<Line>;

// Splits the text into lines of one style.
StyledText styled(std::string_view text, Style style = Style::plain);
void append(StyledText& text, StyledText more);

std::string plain_text(const Line& line);
// Every line ends in a newline, and control characters in the text are made visible.
std::string render(const StyledText& text, bool color);

enum class Align { left, right };

struct Column {
  std::string title;
  Align align = Align::left;
};

// Columns as wide as their widest cell, under a heading line unless every title is empty.
StyledText table(const std::vector<Column>& columns, const std::vector<Line>& rows);

}  // namespace warpsight
