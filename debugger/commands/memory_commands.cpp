#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

constexpr std::uint64_t max_elements = 1 << 20;

struct Shape {
  NumberFormat format;
  std::optional<std::uint64_t> count;
  std::optional<std::uint64_t> columns;
};

// "float", "float[64]" or "float[8][8]"
std::optional<Shape> parse_shape(std::string_view word) {
  const auto parts = split(word, '[');
  const auto format = parse_number_format(parts[0]);
  if (!format) return std::nullopt;
  Shape shape{*format};
  for (std::size_t at = 1; at < parts.size(); ++at) {
    const auto size =
        parts[at].ends_with(']') ? parse_unsigned(parts[at].substr(0, parts[at].size() - 1)) : std::nullopt;
    if (!size || *size == 0 || *size > max_elements || at > 2 || shape.count.value_or(1) * *size > max_elements) {
      fail("'{}' is not a shape like float[64] or float[8][8], of at most {} elements.", word,
           with_commas(max_elements));
    }
    shape.count = shape.count.value_or(1) * *size;
    if (at == 2) shape.columns = size;
  }
  return shape;
}

// An array is shown in its own shape, as far as a screen or two hold it.
Shape shape_of(const PointedMemory& pointed) {
  constexpr std::uint64_t most_elements = 1024;
  constexpr std::uint64_t most_columns = 33;  // A warp's width, and a column of padding.
  Shape shape{pointed.format.value_or(NumberFormat{})};
  const auto& sizes = pointed.dimensions;
  if (sizes.empty()) return shape;
  std::uint64_t count = 1;
  for (const auto size : sizes) count = std::min(most_elements, count * std::min(most_elements, size));
  if (sizes.size() > 1 && sizes.back() <= most_columns) shape.columns = sizes.back();
  shape.count = count;
  return shape;
}

Outputs show_memory(const Call& call) {
  constexpr std::uint64_t default_count = 32;
  auto expression = call.arguments;
  auto rest = expression;
  auto space = parse_memory_space(take_word(rest));
  const bool has_start = space == MemorySpace::parameter || space == MemorySpace::shared;
  if (space && (!rest.empty() || has_start)) {
    expression = rest;
  } else {
    space.reset();
    rest = expression;
  }
  auto shape = parse_shape(take_word(rest));
  if (shape && (!rest.empty() || has_start)) {
    expression = rest;
  } else {
    shape.reset();
  }
  if (expression.empty() && !has_start) fail("Say where: memory [SPACE] [TYPE[COUNT]] EXPRESSION. See 'help memory'.");
  const auto pointed =
      locate(call.session, call.session.context(), expression.empty() ? "0" : std::string(expression), space);
  if (!shape) shape = shape_of(pointed);
  MemoryTable table{.start = pointed.location, .format = shape->format};
  table.columns = shape->columns.value_or(table.format.size == 8 ? 4 : 8);
  // With no count known, show as much as there is.
  for (auto count = shape->count.value_or(default_count); table.bytes.empty(); --count) {
    try {
      table.bytes = read_memory(call.session, call.session.focus(), table.start, count * table.format.size);
    } catch (const Error&) {
      if (shape->count || count == 1) throw;
      if (count == default_count) read_memory(call.session, call.session.focus(), table.start, table.format.size);
    }
  }
  return {table};
}

Outputs examine_memory(const Call& call) {
  auto expression = call.arguments;
  const auto format = expression.starts_with('/') ? take_word(expression) : "";
  return said(examine(call.session, std::string(format), std::string(expression)));
}

}  // namespace

std::vector<CommandSpec> memory_commands() {
  return {
      {.name = "memory",
       .usage = "[SPACE] [TYPE[ROWS][COLUMNS]] EXPRESSION",
       .summary = "Typed memory in any space: global, shared, local, constant, param or generic",
       .examples = {{"memory out", "The pointer's own space and type"},
                    {"memory float[8][8] tile", "A flat array as a tile"},
                    {"memory shared half[64] 0x400",
                     "Also bfloat16, int, uint, double, hex, i8 to i64, u8 to u64, x8 to x64"},
                    {"memory param x64", "The kernel's parameters"},
                    {"memory constant hex[4] c[0][0x210]", "As SASS names it"}},
       .run = show_memory,
       .keywords = {"global", "shared", "local", "constant", "param", "generic"}},
      {.name = "x",
       .usage = "[/FORMAT] EXPRESSION",
       .summary = "Memory, as gdb examines it",
       .examples = {{"x/4f out", ""}},
       .effect = Effect::changes,
       .repeat = Repeat::without_arguments,
       .run = examine_memory},
  };
}

}  // namespace warpsight
