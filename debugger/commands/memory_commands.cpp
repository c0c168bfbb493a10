#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/commands/structures.hpp"
#include "debugger/session/arrays.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

constexpr std::uint64_t default_count = 32;

// With no count known, this shows as much as there is of a few rows.
std::string leading_bytes(const arrays::MemoryReader& read, const arrays::ArrayView& view) {
  for (auto count = default_count;; --count) {
    try {
      return read(view.start.address, count * view.format.size);
    } catch (const Error&) {
      if (count == 1) throw;
      if (count == default_count) read(view.start.address, view.format.size);
    }
  }
}

Outputs show_memory(const Call& call) {
  constexpr std::uint64_t most_asked_elements = 1 << 20;
  constexpr std::uint64_t most_unasked_elements = 1024;
  constexpr std::uint64_t most_unasked_columns = 33;  // A warp's width, and a column of padding.
  if (auto decoded = decode_memory(call.session, call.arguments)) return std::move(*decoded);
  const auto request = arrays::parse_array_request(call.arguments);
  const auto found = find_array(call.session, call.session.context(), request);
  const auto& view = found.view;
  MemoryTable table{.start = view.start, .format = view.format, .columns = view.format.size == 8 ? 4U : 8U};
  table.is_on_host = found.is_on_host;
  std::string bytes;
  if (found.has_shape) {
    const auto shape = view.layout.shape();
    const bool asked = !request.shape.empty() || !request.slice.empty();
    const auto whole = arrays::element_count(shape);
    if (asked && whole > most_asked_elements) {
      fail("{} is too much to print: a shape may have at most {} elements. Take a slice, or use 'stats'.", view.type(),
           with_commas(most_asked_elements));
    }
    if (shape.size() > 1 && (asked || shape.back() <= most_unasked_columns)) table.columns = shape.back();
    const auto count =
        asked ? whole : std::min(whole, found.is_rest_of_allocation ? default_count : most_unasked_elements);
    bytes = arrays::gather_range(view, 0, count, reader_of(call.session, found));
    table.left_out = found.is_rest_of_allocation ? 0 : whole - count;
    // An address says where a row is only if the elements follow one another.
    const bool by_index = !request.slice.empty() || !view.is_packed();
    for (std::uint64_t at = 0; by_index && at < count; at += table.columns)
      table.row_indexes.push_back(arrays::bracketed(view.layout.whole_index(at)));
  } else {
    bytes = leading_bytes(reader_of(call.session, found), view);
  }
  table.bytes.assign(bytes.begin(), bytes.end());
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
       .usage = "[SPACE] [TYPE[SIZE]...] EXPRESSION [strides N,...] [SLICE]",
       .summary = "Typed memory in any space: global, shared, local, constant, param or generic",
       .examples = {{"memory out", "The pointer's own space and type"},
                    {"memory float[8][8] tile", "A flat array as a tile"},
                    {"memory tile [2:4, ::2]", "A slice, as in numpy"},
                    {"memory half[32][64] k strides 66,1", "Padded rows. Strides count elements"},
                    {"memory shared half[64] 0x400",
                     "Also bfloat16, e4m3, e5m2, int, uint, double, hex, i8 to i64, u8 to u64, x8 to x64"},
                    {"memory param tensormap 112", "A CUtensorMap, decoded"},
                    {"memory shared mbarrier[4] 0x400", "Their phases, and what each still waits for"},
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
