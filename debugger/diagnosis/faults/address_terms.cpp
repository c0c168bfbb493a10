#include "debugger/diagnosis/faults/address_terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "base/text.hpp"
#include "debugger/diagnosis/faults/bit_patterns.hpp"
#include "debugger/diagnosis/wording/wording.hpp"
#include "debugger/sass/parameters.hpp"

namespace warpsight::faults {
namespace {

using dataflow::Derivation;
using dataflow::Input;
using dataflow::low_bits;
using dataflow::Op;
using dataflow::Term;
using dataflow::word_bits;

constexpr std::uint64_t upper_word = std::uint64_t{1} << 32;

IndexTerm index_term(const Derivation& derivation, Term address, const Input& input, std::int64_t stride) {
  const int width = static_cast<int>(8 * input.bytes);
  IndexTerm index{input, stride};
  const auto to_minus_one = derivation.difference(address, input.low, 0, low_bits(std::min(width, 32)));
  index.is_signed =
      input.high || !to_minus_one || *to_minus_one != low_bits(width) * static_cast<std::uint64_t>(stride);
  index.known_bits = std::min(std::countr_one(input.value.known), width);
  if (index.known_bits == 0) return index;
  const auto bits = input.value.value & low_bits(index.known_bits);
  index.value = index.is_signed ? sign_extended(bits, index.known_bits) : static_cast<std::int64_t>(bits);
  // Scaling a 64-bit index loses its top bits. Where a long run of sign bits comes before them, they are more of those.
  constexpr int sign_run = 12;
  index.is_exact = index.known_bits == width || (input.high && index.known_bits > 32 + sign_run &&
                                                 index.value == sign_extended(bits, index.known_bits - sign_run));
  return index;
}

// Evaluates 32-bit arithmetic as if it had been done in 64 bits.
class WideArithmetic {
 public:
  explicit WideArithmetic(const Derivation& derivation) : derivation_(derivation) {}

  std::optional<std::int64_t> value(Term term) {
    if (const auto known = values_.find(term); known != values_.end()) return known->second;
    const auto found = ++depth_ > deepest ? as_it_was(term) : compute(term);
    --depth_;
    return values_[term] = found;
  }

  // The innermost operation that gave more than an int holds, or else the last.
  const Wrap* first_too_large() const {
    const auto found = std::ranges::find_if(operations_, [](const Wrap& it) { return it.result > INT32_MAX; });
    return found != operations_.end() ? &*found : operations_.empty() ? nullptr : &operations_.back();
  }

  std::optional<std::int64_t> other_factor() const { return other_factor_; }

 private:
  static constexpr int deepest = 64;

  std::optional<std::int64_t> as_it_was(Term term) const {
    const auto bits = derivation_.values[term];
    return bits.has(word_bits) ? std::optional(sign_extended(bits.value, 32)) : std::nullopt;
  }

  std::optional<std::int64_t> compute(Term term) {
    const auto& node = derivation_.nodes[term];
    const auto [a, b, c] = node.operands;
    const auto first = derivation_.values[a];
    const auto second = derivation_.values[b];
    std::optional<std::int64_t> found;
    if (node.op == Op::bit_and && second.is(word_bits)) {
      found = value(a);
    } else if (node.op == Op::select && first.is_exact()) {
      found = value(first.is(1) ? b : c);
    } else if (node.op == Op::bit_xor && second.is(word_bits)) {
      if (const auto inverted = value(a)) found = ~*inverted;
    } else if (node.op == Op::add && second.is(1) && derivation_.nodes[a].op == Op::bit_xor) {
      // A negation, which is no operation of the source's.
      if (const auto inverted = value(a)) found = *inverted + 1;
    } else if (node.op == Op::add || (node.op == Op::bit_or && (first.most() & second.most()) == 0)) {
      found = sum(value(a), value(b));
    } else if (node.op == Op::multiply) {
      found = second.is_exact() ? product(a, value(b)) : product(b, value(a));
    } else if (node.op == Op::shift_left && second.is_exact() && second.value < 32) {
      found = product(a, std::int64_t{1} << second.value);
    }
    return found ? found : as_it_was(term);
  }

  std::optional<std::int64_t> sum(std::optional<std::int64_t> a, std::optional<std::int64_t> b) {
    std::int64_t result = 0;
    if (!a || !b || __builtin_add_overflow(*a, *b, &result)) return std::nullopt;
    if (*a < 0) std::swap(a, b);
    operations_.push_back({*b < 0 ? fmt::format("{} - {}", signed_number(*a), signed_number(*b).substr(1))
                                  : fmt::format("{} + {}", signed_number(*a), signed_number(*b)),
                           result});
    return result;
  }

  std::optional<std::int64_t> product(Term term, std::optional<std::int64_t> scale) {
    auto factor = value(term);
    std::optional<std::int64_t> other;
    if (const int known = std::countr_one(derivation_.values[term].known); !factor && known > 0 && known < 32) {
      factor = static_cast<std::int64_t>(derivation_.values[term].value & low_bits(known));
      other = *factor - (std::int64_t{1} << known);
    }
    std::int64_t result = 0;
    if (!factor || !scale || __builtin_mul_overflow(*factor, *scale, &result)) return std::nullopt;
    if (other) other_factor_ = other;
    operations_.push_back({fmt::format("{} * {}", signed_number(*factor), signed_number(*scale)), result});
    return result;
  }

  const Derivation& derivation_;
  std::map<Term, std::optional<std::int64_t>> values_;
  std::vector<Wrap> operations_;
  std::optional<std::int64_t> other_factor_;
  int depth_ = 0;
};

// `term` is a word with its top bit set, which the address takes as an offset.
std::optional<Wrap> wrap_at(const Derivation& derivation, Term address, Term term, std::int64_t distance) {
  constexpr std::uint64_t largest_element = 1 << 16;
  constexpr std::int64_t small = 1 << 24;
  const auto stride = derivation.slope(address, term);
  if (!stride || *stride == 0 || *stride > largest_element) return std::nullopt;
  const bool is_signed = derivation.difference(address, term, 0, word_bits) == 0 - *stride;
  const auto word = derivation.values[term].value;
  const auto wrapped = is_signed ? sign_extended(word, 32) : static_cast<std::int64_t>(word);
  const auto moved = wrapped * static_cast<std::int64_t>(*stride);
  if (magnitude(static_cast<std::uint64_t>(distance) - static_cast<std::uint64_t>(moved)) > magnitude(moved) / 4)
    return std::nullopt;

  WideArithmetic wide(derivation);
  const auto meant = wide.value(term);
  if (!meant || (is_signed ? *meant <= INT32_MAX : *meant >= 0 || *meant < -small)) return std::nullopt;
  const auto* const wrap = wide.first_too_large();
  if (wrap == nullptr) return std::nullopt;
  return Wrap{wrap->operation, wrap->result, *meant, wrapped, static_cast<std::int64_t>(*stride), wide.other_factor()};
}

}  // namespace

AddressTerms address_terms(const Derivation& derivation, Term address) {
  std::map<Term, std::optional<std::uint64_t>> slopes;
  const auto slope = [&](Term term) {
    if (!slopes.contains(term)) slopes[term] = derivation.slope(address, term);
    return slopes[term];
  };
  const auto inputs = derivation.inputs_of(address, false, [&](Term low, Term high) {
    return slope(low) && slope(high) && *slope(high) != 0 && *slope(high) == *slope(low) << 32;
  });

  // An offset in bytes moves the address as its base does, and so does a pointer whose origin is lost.
  auto bases = inputs;
  std::erase_if(bases, [&](const Input& input) { return !input.high || slope(input.low) != 1U; });
  const bool has_lost_pointer = std::ranges::any_of(derivation.terms_behind(address), [&](Term term) {
    const auto& node = derivation.nodes[term];
    return node.op == Op::unknown && node.detail == word_bits && slope(term) == upper_word;
  });
  if (bases.size() > 1 || has_lost_pointer)
    std::erase_if(bases, [](const Input& it) { return !it.value.is_exact() || !is_in_user_space(it.value.value); });
  if (bases.size() > 1 || has_lost_pointer)
    std::erase_if(bases, [](const Input& it) { return !is_high_mapping(it.value.value); });

  AddressTerms terms;
  if (bases.size() == 1) terms.base = bases[0];
  const bool is_narrow = derivation.nodes[address].op == Op::bit_and &&
                         derivation.values[derivation.nodes[address].operands[1]].is(word_bits);
  for (const auto& input : inputs) {
    const auto stride = slope(input.low).value_or(0);
    if (input.space == MemorySpace::constant || stride == 0 || (terms.base && terms.base->low == input.low)) continue;
    terms.indexes.push_back(index_term(derivation, address, input, sign_extended(stride, is_narrow ? 32 : 64)));
  }
  return terms;
}

std::optional<std::uint32_t> parameter_offset(const dataflow::WarpFacts& warp, const Input& input) {
  const auto& layout = warp.layout();
  if (input.space != MemorySpace::constant || input.bank != 0 || !input.address || !layout.parameter_base)
    return std::nullopt;
  const auto offset = *input.address - *layout.parameter_base;
  const auto holds = [&](const sass::Parameter& it) { return offset - it.offset < it.size; };
  return std::ranges::any_of(layout.parameters, holds) ? std::optional<std::uint32_t>(offset) : std::nullopt;
}

std::string describe_parameter(const dataflow::WarpFacts& warp, std::uint32_t offset, std::string_view what) {
  const auto& parameters = warp.layout().parameters;
  const auto found = std::ranges::find_if(parameters, [&](const auto& it) { return offset - it.offset < it.size; });
  if (found == parameters.end()) return fmt::format("{} at offset {} of the parameters", what, offset);
  const auto name = fmt::format("parameter {}", found - parameters.begin() + 1);
  const bool is_whole = offset == found->offset && (found->size <= 8 || (contains(what, "map") && found->size == 128));
  return is_whole ? name : fmt::format("{} at offset {} of {}", what, offset - found->offset, name);
}

std::optional<Address> global_address(dataflow::WarpFacts& warp, const Input& input) {
  if (!input.address) return std::nullopt;
  const auto space = warp.resolve(input.space, *input.address).space;
  return space == MemorySpace::global ? input.address : std::nullopt;
}

std::optional<std::uint32_t> pointee_bytes(const dataflow::WarpFacts& warp, std::uint32_t offset) {
  for (const auto& parameter : sass::kernel_parameters(*warp.cubin(), *warp.kernel())) {
    if (parameter.offset != offset || !parameter.type.ends_with('*')) continue;
    auto type = trim(std::string_view(parameter.type).substr(0, parameter.type.size() - 1));
    if (type.ends_with(" const")) type.remove_suffix(std::string_view(" const").size());
    if (type.ends_with('*') || type.ends_with("long") || type == "double") return 8;
    if (type.ends_with(" int") || type == "int" || type == "float") return 4;
    if (type.ends_with("short")) return 2;
    // Kernels take arrays of any type as these.
    return type.ends_with("char") || type == "void" ? std::nullopt : std::optional(0U);
  }
  return std::nullopt;
}

std::string describe_element(dataflow::WarpFacts& warp, const Derivation& derivation, const Input& input) {
  if (input.address) {
    const auto location = warp.resolve(input.space, *input.address);
    if (location.space == MemorySpace::shared || location.space == MemorySpace::local)
      return fmt::format("{} memory at {:#x}", name_of(location.space), location.address % dataflow::window_size);
  }
  const auto base = address_terms(derivation, derivation.nodes[input.low].operands[0]).base;
  const auto parameter = base ? parameter_offset(warp, *base) : std::nullopt;
  if (!parameter) return "";
  const auto name = describe_parameter(warp, *parameter, "the pointer");
  if (!input.address || !base->value.is_exact()) return "an element of " + name;
  const auto offset = static_cast<std::int64_t>(*input.address - base->value.value);
  const std::int64_t size = pointee_bytes(warp, *parameter).value_or(input.bytes);
  return size >= input.bytes && offset % size == 0 ? fmt::format("element {} of {}", signed_number(offset / size), name)
                                                   : fmt::format("byte {} of {}", signed_number(offset), name);
}

std::optional<Wrap> find_wrap(const Derivation& derivation, Term address, const Input& base, std::int64_t distance) {
  const auto behind = derivation.terms_behind(address);
  std::vector<char> has_base(address + 1);
  for (const auto term : behind) {
    const auto [a, b, c] = derivation.nodes[term].operands;
    has_base[term] = term == base.low || term == base.high || (has_base[a] | has_base[b] | has_base[c]) != 0 ? 1 : 0;
    if (derivation.nodes[term].op == Op::load && term != base.low && term != base.high) has_base[term] = 0;
  }
  for (auto term = behind.rbegin(); term != behind.rend(); ++term) {
    const auto bits = derivation.values[*term];
    if (has_base[*term] != 0 || derivation.nodes[*term].op < Op::add || !bits.is_exact() || bits.value >> 31 != 1)
      continue;
    if (auto wrap = wrap_at(derivation, address, *term, distance)) return wrap;
  }
  return std::nullopt;
}

}  // namespace warpsight::faults
