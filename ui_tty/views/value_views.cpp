#include "ui_tty/views/value_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <ranges>

#include "base/text.hpp"

namespace warpsight {
namespace {

std::string flag_text(const FoldedValues& values, const Fold& fold) {
  constexpr std::size_t most_named = 4;
  if (fold.oddity == Oddity::none) return {};
  const auto* what = fold.oddity == Oddity::not_a_number ? "NaN"
                     : fold.oddity == Oddity::infinite   ? "infinite"
                                                         : "the odd one out";
  if (fold.positions.size() > most_named)
    return fmt::format("  <- {} in {}", what, counted(fold.positions.size(), "thread"));
  std::vector<std::string> threads;
  for (const auto position : fold.positions) {
    threads.push_back(to_string(from_linear<ThreadIndex>(values.first_thread + position, values.block_size)));
  }
  return fmt::format("  <- {}: thread{} {}", what, threads.size() == 1 ? "" : "s", join(threads, ", "));
}

// In a block of rows and columns, "4..244 by 16" is easier read as a column.
std::string row_or_column(const FoldedValues& values, const Fold& fold) {
  const auto size = values.block_size;
  if (!values.whole_block || size.x < 2 || size.y < 2 || size.z != 1) return {};
  const auto all_have = [&](std::uint32_t ThreadIndex::* axis) {
    return std::ranges::all_of(fold.positions, [&](std::uint32_t position) {
      return from_linear<ThreadIndex>(position, size).*axis == from_linear<ThreadIndex>(fold.positions[0], size).*axis;
    });
  };
  if (fold.positions.size() == size.y && all_have(&ThreadIndex::x)) return fmt::format("  (x = {})", fold.positions[0]);
  if (fold.positions.size() == size.x && all_have(&ThreadIndex::y))
    return fmt::format("  (y = {})", fold.positions[0] / size.x);
  return {};
}

std::string diverged_text(const FoldedValues& values) {
  std::vector<std::uint32_t> active;
  for (const auto& fold : values.folds) {
    std::ranges::set_difference(fold.positions, values.inactive, std::back_inserter(active));
  }
  std::ranges::sort(active);
  const auto listed = describe_positions(values.inactive);
  const auto excepted = "all but " + describe_positions(active);
  return "  Diverged, so perhaps at another line: " +
         (excepted.size() < listed.size() && !active.empty() ? excepted : listed);
}

Line fold_line(const FoldedValues& values, const Fold& fold) {
  return {{fmt::format("  {}: ", describe_positions(fold.positions)), Style::muted},
          {folded_value(fold), fold.failed ? Style::muted : Style::plain},
          {row_or_column(values, fold), Style::muted},
          {flag_text(values, fold), Style::bad}};
}

// Floats seldom repeat or count evenly, so folding would give each a line of its own.
bool suits_grid(const FoldedValues& values) {
  constexpr std::size_t most_folds = 8;
  const auto is_number = [](const NumberedValue& value) { return value.failed || !contains(value.text, " "); };
  const auto is_fraction = [](const NumberedValue& value) { return !value.failed && contains(value.text, "."); };
  return values.folds.size() > most_folds && std::ranges::all_of(values.values, is_number) &&
         std::ranges::any_of(values.values, is_fraction);
}

StyledText grid_text(const FoldedValues& values, std::size_t width) {
  std::map<std::uint32_t, Span> cells;
  std::size_t widest = 1;
  for (const auto& [position, text, failed] : values.values) {
    cells[position] = failed ? Span{"?", Style::muted} : Span{contains(text, "nan") ? "nan" : text};
    widest = std::max(widest, cells[position].text.size());
  }
  StyledText flags;
  for (const auto& fold : values.folds) {
    if (fold.oddity == Oddity::none && !fold.failed) continue;
    for (const auto position : fold.positions) cells[position].style = fold.failed ? Style::muted : Style::bad;
    flags.push_back(fold_line(values, fold));
  }
  // A row of the block stays on one line if it fits, or else is cut into equal parts.
  constexpr std::size_t label_width = 7;
  const auto fitting = std::max<std::size_t>(2, (width - std::min(width, label_width)) / (widest + 2));
  const std::size_t row = values.whole_block && values.block_size.y > 1 ? values.block_size.x : 0;
  const auto columns = row > 1 && row <= fitting ? row : std::bit_floor(std::min<std::size_t>(fitting, 16));
  std::vector<Column> heading{{"", Align::right}};
  for (std::size_t column = 0; column < columns; ++column)
    heading.push_back({fmt::format("+{}", column), Align::right});
  std::map<std::size_t, Line> rows;
  for (const auto& [position, cell] : cells) {
    auto& line = rows[position / columns];
    line.resize(columns + 1);
    line[0] = {fmt::format("  {}:", position / columns * columns), Style::muted};
    line[1 + position % columns] = cell;
  }
  const auto lines = std::views::values(rows);
  auto text = table(heading, {lines.begin(), lines.end()});
  append(text, std::move(flags));
  return text;
}

bool is_predicate(RegisterName name) {
  return name.kind == RegisterClass::predicate || name.kind == RegisterClass::uniform_predicate;
}

std::string cell_text(RegisterName name, std::optional<std::uint32_t> bits, std::optional<NumberFormat> format) {
  if (!bits) return "<unavailable>";
  if (is_predicate(name)) return std::to_string(*bits);
  return format && format->kind != NumberFormat::Kind::hex ? format_register(*bits, *format)
                                                           : fmt::format("{:#x}", *bits);
}

// Uses gdb's columns: the name, the bits, and the value.
StyledText one_thread_text(const RegisterTable& registers) {
  StyledText text;
  for (std::size_t at = 0; at < registers.names.size(); ++at) {
    const auto name = registers.names[at];
    const auto bits = registers.values.at(0).at(at);
    const auto value =
        cell_text(name, bits, registers.format.value_or(NumberFormat{NumberFormat::Kind::unsigned_integer}));
    text.push_back({{fmt::format("{:15}", to_string(name)), Style::name},
                    {bits ? fmt::format("{:<#20x}{}", *bits, value) : value}});
  }
  return text;
}

}  // namespace

std::string folded_value(const Fold& fold) {
  if (fold.failed) return fmt::format("<error: {}>", fold.first);
  if (fold.last.empty()) return fold.first;
  return fold.first + ".." + fold.last + (fold.step == "1" || fold.step == "0x1" ? "" : " by " + fold.step);
}

StyledText folded_text(const FoldedValues& values, std::size_t width) {
  const auto& focus = values.focus;
  const auto scope = values.whole_block ? fmt::format(" by thread of block {}", to_string(focus.block))
                                        : fmt::format(" by lane of block {} warp {}", to_string(focus.block),
                                                      values.first_thread / lanes_per_warp);
  StyledText text{{{values.expression, Style::name}, {scope + ':', Style::muted}}};
  if (suits_grid(values)) {
    append(text, grid_text(values, width));
  } else {
    for (const auto& fold : values.folds) text.push_back(fold_line(values, fold));
  }
  if (!values.inactive.empty()) text.push_back({{diverged_text(values), Style::muted}});
  return text;
}

// Each lane has a row, with as many registers side by side as fit.
StyledText registers_text(const RegisterTable& registers, std::size_t width) {
  if (registers.lanes.empty()) return one_thread_text(registers);
  StyledText text;
  for (std::size_t next = 0; next < registers.names.size();) {
    std::vector<Column> columns{{"lane", Align::right}};
    std::vector<Line> rows;
    for (const auto lane : registers.lanes) rows.push_back({{std::to_string(number(lane)), Style::muted}});
    for (std::size_t used = columns[0].title.size(); next < registers.names.size(); ++next) {
      const auto name = registers.names[next];
      std::vector<NumberedValue> cells;
      std::size_t widest = to_string(name).size();
      for (std::size_t row = 0; row < rows.size(); ++row) {
        cells.push_back({number(registers.lanes[row]), cell_text(name, registers.values[row][next], registers.format)});
        widest = std::max(widest, cells.back().text.size());
      }
      used += widest + 2;
      if (used > width && columns.size() > 1) break;
      columns.push_back({to_string(name), Align::right});
      const auto oddities = find_oddities(cells);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        rows[row].push_back({cells[row].text, oddities[row] == Oddity::none ? Style::plain : Style::bad});
      }
    }
    if (!text.empty()) text.emplace_back();
    append(text, table(columns, rows));
  }
  return text;
}

StyledText memory_text(const MemoryTable& memory) {
  std::vector<Line> rows;
  const std::size_t size = memory.format.size;
  for (std::size_t offset = 0; offset + size <= memory.bytes.size(); offset += size) {
    if (offset / size % memory.columns == 0) {
      const auto label = rows.size() < memory.row_indexes.size() ? memory.row_indexes[rows.size()]
                                                                 : fmt::format("{:#x}", memory.start.address + offset);
      rows.push_back({{label + ':', Style::muted}});
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, &memory.bytes[offset], size);
    const auto cell = format_number(bits, memory.format);
    rows.back().push_back({cell, cell.ends_with("nan") || cell.ends_with("inf") ? Style::bad : Style::plain});
  }
  auto text = styled(fmt::format("{} memory, as {}:", memory.is_on_host ? "host" : name_of(memory.start.space),
                                 name_of(memory.format)),
                     Style::muted);
  append(text, table(std::vector<Column>(memory.columns + 1, {"", Align::right}), rows));
  if (memory.left_out > 0)
    append(text, styled(fmt::format("And {} more, which a slice shows.", with_commas(memory.left_out)), Style::muted));
  return text;
}

}  // namespace warpsight
