#include "debugger/arrays/syntax.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::arrays {
namespace {

// Removes "float", "float[8][8]" or "float[8, 8]" from the start of `text`, unless that is the expression itself.
void take_type(std::string_view& text, ArrayRequest& request, bool needs_expression) {
  const auto name_end = std::min(text.find_first_of("[ \t"), text.size());
  const auto format = parse_number_format(text.substr(0, name_end));
  if (!format) return;
  auto rest = text.substr(name_end);
  std::vector<std::string_view> sizes;
  while (rest.starts_with('[')) {
    const auto close = rest.find(']');
    if (close == std::string_view::npos) fail("'{}' lacks a ']'.", text);
    for (const auto size : split(rest.substr(1, close - 1), ',')) sizes.push_back(trim(size));
    rest.remove_prefix(close + 1);
  }
  if (trim(rest).empty() && needs_expression) return;
  for (const auto size : sizes) {
    request.shape.push_back(parse_unsigned(size).value_or(0));
    if (request.shape.back() == 0 || sizes.size() > 32)
      fail("'{}' is not a shape like float[64] or float[8][8].", text.substr(0, text.size() - rest.size()));
  }
  request.format = format;
  text = trim(rest);
}

// "tile[1]" is an expression for gdb. "tile [1]" and "tile[1, :]" end in a slice.
void take_slice(std::string_view& text, ArrayRequest& request) {
  const auto open = text.rfind('[');
  if (!text.ends_with(']') || open == std::string_view::npos) return;
  const auto inside = text.substr(open + 1, text.size() - open - 2);
  const bool apart = open == 0 || text[open - 1] == ' ';
  const bool numeric = inside.find_first_not_of("0123456789-:,. ") == std::string_view::npos;
  // gdb would take "tile[i, j]" for the comma operator, and show row j.
  const bool listed = contains(inside, ",") && !contains(inside, "(");
  if (!listed && !(numeric && (apart || inside.find_first_of(":.") != std::string_view::npos))) return;
  request.slice = parse_slice(inside);
  text = trim(text.substr(0, open));
}

void take_strides(std::string_view& text, ArrayRequest& request) {
  constexpr std::string_view keyword = " strides ";
  const auto at = text.rfind(keyword);
  if (at == std::string_view::npos) return;
  auto list = trim(text.substr(at + keyword.size()));
  if (list.starts_with('(') && list.ends_with(')')) list = list.substr(1, list.size() - 2);
  if (list.ends_with(',')) list.remove_suffix(1);
  for (const auto part : split(list, ',')) {
    const auto stride = parse_signed(trim(part));
    if (!stride) fail("'{}' is not a list of strides, counted in elements, like 66,1.", list);
    request.strides.push_back(*stride);
  }
  text = trim(text.substr(0, at));
}

}  // namespace

std::optional<MemorySpace> parse_memory_space(std::string_view name) {
  if (name == "param" || name == "params" || name == "parameters") return MemorySpace::parameter;
  for (const auto space : {MemorySpace::global, MemorySpace::shared, MemorySpace::local, MemorySpace::constant,
                           MemorySpace::parameter, MemorySpace::generic}) {
    if (name == name_of(space)) return space;
  }
  return std::nullopt;
}

ArrayRequest parse_array_request(std::string_view text) {
  ArrayRequest request;
  text = trim(text);
  auto rest = text;
  const auto space = parse_memory_space(take_word(rest));
  const auto starts_itself = [](auto named) { return named == MemorySpace::parameter || named == MemorySpace::shared; };
  // A variable may be called `shared` too, so a space must be followed by an operand.
  if (space && (rest.empty() ? starts_itself(space) : !contains("+-[.", rest.substr(0, 1)))) {
    request.space = space;
    text = rest;
  }
  const bool has_start = starts_itself(request.space);
  take_type(text, request, !has_start);
  take_slice(text, request);
  take_strides(text, request);
  if (text.empty() && !has_start)
    fail("Say which array: [SPACE] [TYPE[SIZE]...] EXPRESSION [SLICE]. See 'help memory'.");
  request.expression = text;
  return request;
}

}  // namespace warpsight::arrays
