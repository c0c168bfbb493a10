// Floating-point instructions, with each infinity and NaN that they make told as the source would have it.

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.hpp"
#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

using dataflow::FloatOp;

Number read_source(Step& step, const dataflow::FloatSource& source) {
  const auto& operand = source.operand;
  if (operand.kind == sass::Operand::Kind::real) {
    const double value = source.value(0);
    return {value, source.format, std::isfinite(value) ? 0 : step.constant_tag(std::nullopt)};
  }
  const auto low = step.read(operand);
  const auto high = source.format.size == 8 && !source.is_upper_word ? step.read(operand, 1) : low;
  const Tag tag = source.format.size == 1 || !source.format.is_real()
                      ? 0
                      : high.tags[source.format.size == 2 ? source.shift / 16 : 1];
  return {source.value(std::uint64_t{high.bits} << 32 | low.bits), source.format, tag, low.known && high.known};
}

std::string_view operation_text(const dataflow::FloatInstruction& it) {
  switch (it.op) {
    case FloatOp::reciprocal: return "1 / {}";
    case FloatOp::reciprocal_root: return "rsqrt({})";
    case FloatOp::root: return "sqrt({})";
    case FloatOp::exp2: return "exp2({})";
    case FloatOp::log2: return "log2({})";
    case FloatOp::sine: return "sin({})";
    case FloatOp::cosine: return "cos({})";
    default: return it.format == f16 ? "half({})" : it.format == bf16 ? "bfloat16({})" : "float({})";
  }
}

Number told_as_sum(Step& step, double value, Number a, Number b, bool a_is_negated, bool b_is_negated) {
  if (a_is_negated && !b_is_negated) std::swap(a, b);
  if (a_is_negated == b_is_negated) return step.made(value, step.decoded.floating->format, "{} + {}", std::array{a, b});
  b.value = -b.value;
  return step.made(value, step.decoded.floating->format, "{} - {}", std::array{a, b});
}

Number told_as_product(Step& step, double value, Number a, Number b) {
  const auto is_reciprocal = [&](const Number& it) { return step.event(it.tag).kind == Event::Kind::reciprocal; };
  if (is_reciprocal(a) && !is_reciprocal(b)) std::swap(a, b);
  const bool divides = is_reciprocal(b);
  return step.made(value, step.decoded.floating->format, divides ? "{} / {}" : "{} * {}",
                   std::array{a, divides ? step.event(b.tag).operands[0] : b});
}

Number told_as_fused(Step& step, double value, const dataflow::FloatResult& result, std::span<const Number> in) {
  const auto format = step.decoded.floating->format;
  // The math library's logarithms end in x * inf + inf for an x that is negative or not finite.
  const auto is_constant_infinity = [&](const Number& it) {
    return it.value == INFINITY && step.event(it.tag).kind == Event::Kind::constant;
  };
  if (is_constant_infinity(in[1]) && is_constant_infinity(in[2])) {
    const auto scaling = step.event(in[0].tag);
    return scaling.kind == Event::Kind::scaled
               ? step.made(value, format, "log({})", std::span(scaling.operands).first(1))
               : step.made(value, format, "log1p({})", in.first(1));
  }
  const auto negated = [&](std::size_t at) { return result.sources[at].operand.negated; };
  if (in[1].value == 1) return told_as_sum(step, value, in[0], in[2], negated(0), negated(2));
  if (in[1].value == -1) return step.made(value, format, "{} - {}", std::array{in[2], in[0]});
  const bool product_decides = in[2].value == 0 || (std::isnan(in[0].value * in[1].value) && !std::isnan(in[2].value));
  return product_decides && in[2].known ? told_as_product(step, value, in[0], in[1])
                                        : step.made(value, format, "{} * {} + {}", in);
}

// The math library's exponential is exp2 of the fraction times a power of two. This gives its argument if that product
// overflows, to the digits that can be trusted.
std::optional<Number> exponent_behind(const Step& step, const dataflow::FloatResult& result,
                                      std::span<const Number> in) {
  const double product = in[0].value * in[1].value;
  if (step.decoded.floating->format != f32 || product <= 0x1p128 || !std::isfinite(product) || !in[0].known ||
      !in[1].known)
    return std::nullopt;
  const auto is_from_exp2 = [&](std::size_t source) {
    for (auto index = step.place.index; index-- > 0;) {
      const auto& earlier = step.place.function->instructions[index];
      if (earlier.operands.empty() || earlier.operands[0].text != to_string(result.sources[source].operand.reg))
        continue;
      const auto it = dataflow::float_instruction(earlier);
      return it && it->op == FloatOp::exp2;
    }
    return false;
  };
  const auto is_power_of_two = [](double value) { return value == std::exp2(std::logb(value)); };
  if (!(is_power_of_two(in[0].value) && is_from_exp2(1)) && !(is_power_of_two(in[1].value) && is_from_exp2(0)))
    return std::nullopt;
  return Number{std::round(std::log(product) * 1000) / 1000};
}

// The result with its tag.
Number told(Step& step, double value, const dataflow::FloatResult& result, std::span<const Number> in) {
  const auto& it = *step.decoded.floating;
  const bool known = std::ranges::all_of(in, &Number::known);
  if (it.op == FloatOp::reciprocal && known && (value == 0 || std::isinf(value)) &&
      !is_compiler_helper(*step.place.function))
    return {value, it.format,
            step.record(
                {.kind = Event::Kind::reciprocal, .operation = "1 / {}", .operands = {in[0]}, .format = it.format})};
  if (it.op == FloatOp::multiply && known && value < 0 && std::isfinite(in[0].value) &&
      in[1].value == (it.format == f64 ? 0x1p54 : 0x1p23))
    return {value, it.format,
            step.record({.kind = Event::Kind::scaled, .operation = "{} * {}", .operands = {in[0], in[1]}})};
  if (std::isfinite(value) || !it.format.is_real()) return {value, it.format, 0, known};
  const bool multiplies = it.op == FloatOp::multiply || (it.op == FloatOp::fused && std::isfinite(in[2].value));
  if (const auto exponent = multiplies ? exponent_behind(step, result, in) : std::nullopt)
    return step.made(value, f32, "exp({})", std::array{*exponent});
  switch (it.op) {
    case FloatOp::add:
      return told_as_sum(step, value, in[0], in[1], result.sources[0].operand.negated,
                         result.sources[1].operand.negated);
    case FloatOp::multiply: return told_as_product(step, value, in[0], in[1]);
    case FloatOp::fused: return told_as_fused(step, value, result, in);
    case FloatOp::least_or_most:
      return step.made(value, it.format, "",
                       std::array{in[0].value == value || std::isnan(in[0].value) ? in[0] : in[1], in[1]});
    default: return step.made(value, it.format, operation_text(it), in);
  }
}

// Notes the operands of a division or a root from the short sequence that comes before the call of a helper.
void note_helper_operands(Step& step, double value, std::span<const Number> in) {
  const auto& it = *step.decoded.floating;
  if (it.format != f64 && it.op != FloatOp::check_division) return;
  const auto& name = step.place.function->symbol.mangled;
  if (is_compiler_helper(*step.place.function) && (contains(name, "path") || contains(name, "_full"))) return;
  auto& lane = step.lane();
  if (it.op == FloatOp::check_division || it.upper_word_only) lane.helper_operands.assign(in.begin(), in.end());
  if (it.op == FloatOp::fused) lane.latest_double_sum = std::bit_cast<std::uint64_t>(value);
  // A division of doubles refines the reciprocal with sums, and then multiplies the dividend by it.
  if (it.op != FloatOp::multiply || lane.helper_operands.size() != 1 || lane.awaits_helper_operand) return;
  const auto is_refined = [&](const Number& number) {
    return std::bit_cast<std::uint64_t>(number.value) == lane.latest_double_sum;
  };
  if (is_refined(in[0]) || is_refined(in[1]))
    lane.helper_operands.insert(lane.helper_operands.begin(), in[is_refined(in[1]) ? 0 : 1]);
}

void execute_in_lane(Step& step) {
  const auto& it = *step.decoded.floating;
  const auto predicate = step.holds(it.predicate);
  Cell cell;
  for (const auto& result : it.results) {
    std::array<Number, 4> numbers;
    std::array<double, 4> values{};
    const auto count = result.sources.size();
    for (std::size_t at = 0; at < count; ++at) {
      numbers[at] = read_source(step, result.sources[at]);
      values[at] = numbers[at].value;
    }
    const auto in = std::span(numbers).first(count);
    const double value = it.compute(result, std::span(values).first(count), predicate.value_or(false));
    note_helper_operands(step, value, in);
    const auto number = told(step, value, result, in);
    const auto bits = it.bits(value);
    if (result.shift == 0) cell = {};
    cell.known = cell.known && number.known && predicate;
    const bool is_packed = it.format.size == 2 && (it.format.is_real() || it.results.size() == 2);
    cell.bits |= static_cast<std::uint32_t>(is_packed ? (bits & 0xffff) << result.shift
                                                      : bits >> (it.format.size == 8 ? 32 : 0));
    cell.tags[is_packed ? result.shift / 16 : 1] = number.tag;
    const bool is_pair = it.format.size == 8 && !it.upper_word_only;
    if (is_pair) step.write(result.target, {static_cast<std::uint32_t>(bits), {}, cell.known});
    step.write(result.target.plus(is_pair ? 1 : 0), cell);
    if (it.op == FloatOp::compare && result.target.is_predicate() && !result.target.is_fixed() &&
        !result.target.is_uniform())
      step.lane().compared[result.target.index % 8] = {in[0], in[1]};
  }
}

}  // namespace

void execute_floating(Step& step) {
  step.for_each_lane([&] { execute_in_lane(step); });
}

}  // namespace warpsight::nan
