#include "debugger/arrays/types.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace warpsight::arrays {
namespace {

struct NamedElement {
  std::string_view name;
  std::string_view format;
  std::uint32_t lanes = 1;
};

// Names such as "float32" and "uint8", which numba uses, are those of parse_number_format().
constexpr auto named_elements = std::to_array<NamedElement>({
    {"__half", "f16"},
    {"__half_raw", "f16"},
    {"Half", "f16"},
    {"half_t", "f16"},
    {"_Float16", "f16"},
    {"__half2", "f16", 2},
    {"half2", "f16", 2},
    {"__nv_bfloat16", "bf16"},
    {"nv_bfloat16", "bf16"},
    {"BFloat16", "bf16"},
    {"bfloat16_t", "bf16"},
    {"__nv_bfloat162", "bf16", 2},
    {"nv_bfloat162", "bf16", 2},
    {"__nv_fp8_e4m3", "e4m3"},
    {"__nv_fp8x2_e4m3", "e4m3", 2},
    {"__nv_fp8x4_e4m3", "e4m3", 4},
    {"Float8_e4m3fn", "e4m3"},
    {"float_e4m3_t", "e4m3"},
    {"__nv_fp8_e5m2", "e5m2"},
    {"__nv_fp8x2_e5m2", "e5m2", 2},
    {"__nv_fp8x4_e5m2", "e5m2", 4},
    {"Float8_e5m2", "e5m2"},
    {"float_e5m2_t", "e5m2"},
    {"tfloat32_t", "f32"},
    {"float2", "f32", 2},
    {"float3", "f32", 3},
    {"float4", "f32", 4},
    {"double2", "f64", 2},
    {"double4", "f64", 4},
    {"int2", "i32", 2},
    {"int3", "i32", 3},
    {"int4", "i32", 4},
    {"uint2", "u32", 2},
    {"uint3", "u32", 3},
    {"uint4", "u32", 4},
    {"uchar4", "u8", 4},
    {"size_t", "u64"},
});

constexpr auto bit_wrappers = std::to_array<std::string_view>({"{__x = ", "{x = ", "{storage = "});

// "unsigned long long int"
std::optional<NumberFormat> integer_format(std::string_view words) {
  NumberFormat format{NumberFormat::Kind::signed_integer, 4};
  if (words.empty()) return std::nullopt;
  while (!words.empty()) {
    const auto word = take_word(words);
    if (word == "unsigned") {
      format.kind = NumberFormat::Kind::unsigned_integer;
    } else if (word == "char" || word == "short" || word == "long") {
      format.size = word == "char" ? 1 : word == "short" ? 2 : 8;
    } else if (word != "int" && word != "signed") {
      return std::nullopt;
    }
  }
  return format;
}

// The first of the letters that stands outside a template's arguments.
std::size_t find_outside_template(std::string_view text, std::string_view letters) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && letters.find(text[at]) != std::string_view::npos) return at;
    depth += text[at] == '<' ? 1 : text[at] == '>' ? -1 : 0;
  }
  return text.size();
}

std::optional<MemorySpace> space_of_qualifier(std::string_view qualifier) {
  if (qualifier == "@shared") return MemorySpace::shared;
  if (qualifier == "@local") return MemorySpace::local;
  // cuda-gdb gives a __constant__ variable its global address, and a parameter its offset in the constant bank.
  if (qualifier == "@global" || qualifier == "@constant") return MemorySpace::global;
  if (qualifier == "@parameter") return MemorySpace::constant;
  return std::nullopt;
}

}  // namespace

std::optional<ElementType> element_type(std::string_view name) {
  if (contains(name, "<")) return std::nullopt;
  name.remove_prefix(name.rfind(':') + 1);
  if (const auto format = integer_format(name)) return ElementType{*format};
  if (const auto* const named = std::ranges::find(named_elements, name, &NamedElement::name);
      named != named_elements.end()) {
    return ElementType{parse_number_format(named->format).value_or(NumberFormat{}), named->lanes};
  }
  if (name.ends_with("_t")) name.remove_suffix(2);
  const auto format = parse_number_format(name);
  return format ? std::optional(ElementType{*format}) : std::nullopt;
}

std::optional<ElementType> DeclaredType::element() const {
  return holds_pointers ? ElementType{{NumberFormat::Kind::hex, sizeof(Address)}} : element_type(base);
}

DeclaredType parse_declared_type(std::string_view text) {
  constexpr auto ignored = std::to_array<std::string_view>(
      {"type", "=", "const", "volatile", "restrict", "__restrict__", "struct", "class", "union"});
  // numba's name for an array is no C type: "array(float32, 2d, C) ({i8*, i8*, i64, i64, float*, [2 x i64]…".
  if (contains(text, " array(") || text.starts_with("array(")) return {"array of numba"};
  const auto body = text.find(" {");
  const auto name_end = std::min({body, text.find(" : "), text.find(" [with "), find_outside_template(text, "*&([")});
  DeclaredType type;
  std::vector<std::string> words;
  for (auto rest = trim(text.substr(0, name_end)); !rest.empty();) {
    const auto word = take_word(rest);
    if (word.starts_with('@')) {
      type.space = space_of_qualifier(word);
    } else if (std::ranges::count(ignored, word) == 0) {
      words.emplace_back(word);
    }
  }
  type.base = join(words, " ");

  const auto declarator = text.substr(body == std::string_view::npos ? name_end : text.rfind('}') + 1);
  const auto parts = split(declarator, '[');
  for (std::size_t at = 1; at < parts.size(); ++at) {
    const auto size = parse_unsigned(parts[at].substr(0, parts[at].find(']'))).value_or(0);
    type.dimensions.push_back(size);
  }
  const auto stars = std::ranges::count(declarator, '*');
  const bool points_to_array = contains(declarator, "(*");
  type.is_pointer = parts.size() == 1 ? stars > 0 : points_to_array;
  type.holds_pointers = stars > (type.is_pointer ? 1 : 0);
  if (type.holds_pointers) {
    auto after_first_star = trim(declarator.substr(declarator.find('*') + 1));
    type.space = space_of_qualifier(take_word(after_first_star));
  }
  // `extern __shared__ float tile[]` has no size.
  if (std::ranges::count(type.dimensions, 0) > 0) {
    type.dimensions.clear();
    type.is_pointer = true;
  }
  return type;
}

bool may_hold_wrapped_floats(std::string_view value) {
  return std::ranges::any_of(bit_wrappers, [&](auto start) { return contains(value, start); });
}

std::string unwrap_floats(std::string_view value, const DeclaredType& type) {
  const auto element = element_type(type.base);
  if (!element || !element->format.is_real() || element->format.size > 2) return std::string(value);
  std::string text;
  while (!value.empty()) {
    const auto* const wrapper =
        std::ranges::find_if(bit_wrappers, [&](auto start) { return value.starts_with(start); });
    // A byte is followed by its character, which may be a brace: {x = 125 '}'}.
    const auto digits_end = wrapper != bit_wrappers.end() ? value.find_first_of(" },", wrapper->size()) : value.size();
    const auto after = value.substr(std::min(digits_end, value.size()));
    const auto close = after.starts_with(" '") ? after.find("'}", 3) + 1 : 0;
    const auto bits = after.substr(close).starts_with('}')
                          ? parse_unsigned(value.substr(wrapper->size(), digits_end - wrapper->size()))
                          : std::nullopt;
    // The lanes of a __half2 are named x and y too, but there the text is a number already.
    if (bits && (element->lanes == 1 || *wrapper != "{x = ")) {
      text += format_number(*bits, element->format);
      value = after.substr(close + 1);
    } else {
      text += value.front();
      value.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace warpsight::arrays
