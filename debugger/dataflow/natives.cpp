#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <tuple>

#include "debugger/dataflow/floating.hpp"
#include "debugger/dataflow/terms.hpp"

namespace warpsight::dataflow {
namespace {

constexpr Bits unknown_word = Bits::part(0, ~word_bits);
constexpr auto first_form = static_cast<std::uint64_t>(Native::first_floating);

// A node has room only for a number, so the forms that have been lifted are kept here. There are a few hundred at most.
std::deque<FloatInstruction>& lifted_forms() {
  static std::deque<FloatInstruction> forms;
  return forms;
}

// All that decides the result, but for the operands.
auto meaning_of(const FloatInstruction& it) {
  return std::tie(it.op, it.format, it.results[0].sources[0].format, it.rounding, it.to_whole, it.flushes, it.saturates,
                  it.stays_finite, it.rectifies, it.passes_nans, it.scale, it.relation, it.combination);
}

// There is no result where a NaN's own bits would matter, nor for an integer that a double doesn't hold.
Bits evaluate_floating(const FloatInstruction& form, const Operands& operands) {
  const auto unknown = Bits::part(0, ~low_bits(8ULL * form.format.size));
  if (!std::ranges::all_of(operands, &Bits::is_exact)) return unknown;
  const auto& result = form.results[0];
  std::array<double, 3> values{};
  for (std::size_t at = 0; at < result.sources.size(); ++at) {
    const auto format = result.sources[at].format;
    values[at] = to_double(operands[at].value, format);
    if (format.is_real() ? std::isnan(values[at]) && form.op != FloatOp::compare : std::abs(values[at]) >= 0x1p53)
      return unknown;
  }
  const double value = form.compute(result, std::span(values).first(result.sources.size()), operands[2].value != 0);
  return std::isnan(value) ? unknown : Bits::exactly(form.bits(value) & ~unknown.known);
}

}  // namespace

Node floating_node(const FloatInstruction& form, std::array<Term, 3> operands) {
  auto& forms = lifted_forms();
  const auto position = std::ranges::find(forms, meaning_of(form), meaning_of) - forms.begin();
  if (position == std::ssize(forms)) forms.push_back(form);
  return {Op::native, operands, first_form + position};
}

bool is_float_comparison(const Node& node) {
  return node.op == Op::native && node.detail >= first_form &&
         lifted_forms()[node.detail - first_form].op == FloatOp::compare;
}

bool is_division_estimate(const Node& node, const Node& divisor) {
  if (node.op != Op::estimate) return false;
  if (divisor.op != Op::native || divisor.detail < first_form) return divisor.op == Op::constant;
  const auto& form = lifted_forms()[divisor.detail - first_form];
  return form.rounding == Rounding::up && !form.results[0].sources[0].format.is_real();
}

std::optional<std::uint32_t> estimate_reciprocal(std::uint64_t bits) {
  const auto divisor = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return divisor == 0 ? std::nullopt : std::optional(std::bit_cast<std::uint32_t>(1 / divisor));
}

Bits evaluate_native(std::uint64_t function, const Operands& operands) {
  if (function >= first_form) return evaluate_floating(lifted_forms()[function - first_form], operands);
  if (!operands[0].is_exact()) return unknown_word;
  const auto word = static_cast<std::uint32_t>(operands[0].value);
  switch (static_cast<Native>(function)) {
    case Native::count_ones: return Bits::exactly(std::popcount(word));
    case Native::highest_one: return Bits::exactly(static_cast<std::uint32_t>(31 - std::countl_zero(word)));
    default: {
      std::uint32_t reversed = 0;
      for (int bit = 0; bit < 32; ++bit) reversed |= (word >> bit & 1) << (31 - bit);
      return Bits::exactly(reversed);
    }
  }
}

}  // namespace warpsight::dataflow
