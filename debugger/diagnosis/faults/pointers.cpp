#include "debugger/diagnosis/faults/pointers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/text.hpp"
#include "debugger/dataflow/aliasing.hpp"

namespace warpsight::faults {
namespace {

using dataflow::looks_like_a_pointer;
using dataflow::word_bits;

// The types in "kernel(float*, Pair<int, int>)". None for a name that isn't mangled.
std::vector<std::string_view> parameter_types(std::string_view signature) {
  std::vector<std::string_view> types;
  if (!signature.ends_with(')')) return types;
  int depth = 0;
  auto end = signature.size() - 1;
  for (auto at = end; at-- > 0 && depth >= 0;) {
    const char letter = signature[at];
    if (letter == ')' || letter == '>' || letter == '}') ++depth;
    if (letter == '(' || letter == '<' || letter == '{') --depth;
    if (depth > 0 || (depth == 0 && letter != ',')) continue;
    types.insert(types.begin(), trim(signature.substr(at + 1, end - at - 1)));
    end = at;
  }
  return types;
}

bool is_number_type(std::string_view type) {
  constexpr std::array<std::string_view, 5> numbers{"long", "unsigned long", "long long", "unsigned long long",
                                                    "double"};
  return std::ranges::count(numbers, type) != 0;
}

// In a structure, two small numbers side by side pass for a low address.
bool is_in_mapping_area(Address value) { return value >= Address{1} << 40; }

}  // namespace

std::vector<Pointer> known_pointers(dataflow::WarpFacts& warp) {
  std::vector<Pointer> pointers;
  if (warp.kernel() == nullptr) return pointers;
  const auto& layout = warp.layout();
  const auto signature = warp.kernel()->name();
  const auto types = parameter_types(signature);
  for (std::size_t ordinal = 0; ordinal < layout.parameters.size(); ++ordinal) {
    const auto [start, size] = layout.parameters[ordinal];
    const auto type = types.size() == layout.parameters.size() ? types[ordinal] : "";
    for (std::uint32_t offset = 0; offset + 8 <= size && start % 8 == 0 && !is_number_type(type); offset += 8) {
      const auto value = warp.parameter(start + offset, 8);
      const bool is_declared = type.ends_with('*');
      if (!value || !(is_declared || (looks_like_a_pointer(*value) && (size == 8 || is_in_mapping_area(*value)))))
        continue;
      const auto name = fmt::format("parameter {}", ordinal + 1);
      const auto constant =
          layout.parameter_base ? std::optional<std::uint64_t>(*layout.parameter_base + start + offset) : std::nullopt;
      pointers.push_back({size == 8 ? name : fmt::format("the pointer at offset {} of {}", offset, name), *value, false,
                          *value == 0, constant});
    }
  }
  for (const auto& variable : warp.cubin()->variables()) {
    const bool is_literal = variable.mangled.starts_with('$') || variable.mangled.starts_with("__unnamed");
    if (looks_like_a_pointer(variable.address) && variable.size > 1 && !is_literal)
      pointers.push_back({variable.name(), variable.address});
  }
  return pointers;
}

void mark_bases(std::vector<Pointer>& pointers, const std::vector<std::uint64_t>& constants) {
  for (auto& pointer : pointers) pointer.is_base |= std::ranges::count(constants, pointer.constant) != 0;
}

std::uint64_t least_distance(dataflow::Bits address, Address reference) {
  const auto by_range = reference < address.least()  ? address.least() - reference
                        : reference > address.most() ? reference - address.most()
                                                     : 0;
  if (!address.has(word_bits)) return by_range;
  const auto apart = static_cast<std::uint32_t>(address.value - reference);
  return std::max<std::uint64_t>(by_range, std::min(apart, 0 - apart));
}

const Pointer* nearest_pointer(const std::vector<Pointer>& pointers, dataflow::Bits address) {
  const auto rank = [&](const Pointer& pointer) {
    return std::tuple(!pointer.is_base, least_distance(address, pointer.value));
  };
  return pointers.empty() ? nullptr : &*std::ranges::min_element(pointers, {}, rank);
}

}  // namespace warpsight::faults
