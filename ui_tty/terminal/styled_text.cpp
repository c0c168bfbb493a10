#include "ui_tty/terminal/styled_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace warpsight {
namespace {

// Only colours that read on both light and dark backgrounds.
std::string_view ansi_code(Style style) {
  switch (style) {
    case Style::plain: return "";
    case Style::heading: return "1";
    case Style::muted:
    case Style::comment: return "2";
    case Style::good:
    case Style::string: return "32";
    case Style::warning: return "1;35";
    case Style::bad: return "1;31";
    case Style::place:
    case Style::number: return "36";
    case Style::name: return "1";
    case Style::keyword: return "35";
  }
  return "";
}

}  // namespace

StyledText styled(std::string_view text, Style style) {
  StyledText lines;
  for (const auto line : split_lines(text)) lines.push_back({{std::string(line), style}});
  return lines;
}

void append(StyledText& text, StyledText more) { std::ranges::move(more, std::back_inserter(text)); }

std::string plain_text(const Line& line) {
  std::string text;
  for (const auto& span : line) text += span.text;
  return text;
}

std::string render(const StyledText& text, bool color) {
  std::string bytes;
  for (const auto& line : text) {
    for (const auto& span : line) {
      const auto code = color ? ansi_code(span.style) : "";
      bytes += code.empty() ? printable(span.text) : fmt::format("\x1b[{}m{}\x1b[0m", code, printable(span.text));
    }
    bytes += '\n';
  }
  return bytes;
}

StyledText table(const std::vector<Column>& columns, const std::vector<Line>& rows) {
  std::vector<Line> cells;
  if (std::ranges::any_of(columns, [](const auto& column) { return !column.title.empty(); })) {
    auto& heading = cells.emplace_back();
    for (const auto& column : columns) heading.push_back({column.title, Style::heading});
  }
  cells.insert(cells.end(), rows.begin(), rows.end());
  std::vector<std::size_t> widths(columns.size());
  for (auto& row : cells) {
    row.resize(std::min(row.size(), columns.size()));
    while (!row.empty() && row.back().text.empty()) row.pop_back();
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], display_width(printable(row[at].text)));
  }
  StyledText text;
  for (const auto& row : cells) {
    auto& line = text.emplace_back();
    std::size_t owed = 0;
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::size_t slack = widths[at] - display_width(printable(row[at].text));
      const bool right = columns[at].align == Align::right;
      line.push_back({std::string(owed + (right ? slack : 0), ' ')});
      line.push_back(row[at]);
      owed = 2 + (right ? 0 : slack);
    }
  }
  return text;
}

}  // namespace warpsight
