#include "debugger/dataflow/floating.hpp"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "base/text.hpp"

namespace warpsight::dataflow {
namespace {

double flushed(double value) { return std::abs(value) < 0x1p-126 ? std::copysign(0.0, value) : value; }

// a * b + c, rounded once.
double fused_in(NumberFormat format, Rounding rounding, double a, double b, double c) {
  constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  if (rounding != Rounding::nearest) std::fesetround(modes[static_cast<std::size_t>(rounding)]);
  // Volatile keeps the arithmetic between the two changes of mode.
  const volatile double first = a;
  const volatile double result = format == f32
                                     ? std::fma(static_cast<float>(first), static_cast<float>(b), static_cast<float>(c))
                                     : std::fma(first, b, c);
  if (rounding != Rounding::nearest) std::fesetround(FE_TONEAREST);
  return result;
}

double whole_number(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::to_zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

double converted_to(NumberFormat format, Rounding rounding, double value) {
  const double nearest = rounded_to(format, value);
  const bool went_outwards = std::abs(nearest) > std::abs(value);
  const bool wants_outwards = rounding == (value < 0 ? Rounding::down : Rounding::up);
  if (rounding == Rounding::nearest || nearest == value || std::isnan(value) || went_outwards == wants_outwards)
    return nearest;
  return to_double(from_double(nearest, format) + (wants_outwards ? 1 : -1), format);
}

bool relation_holds(std::string_view relation, double a, double b) {
  const bool unordered = std::isnan(a) || std::isnan(b);
  if (relation == "NAN" || relation == "NUM") return unordered == (relation == "NAN");
  if (relation == "MAX" || relation == "MIN")
    return !std::isnan(a) && (std::isnan(b) || (relation == "MAX" ? a >= b : a <= b));
  if (unordered) return relation.ends_with('U');
  if (a == b) return relation.starts_with("EQ") || relation.starts_with("LE") || relation.starts_with("GE");
  return relation.starts_with("NE") || relation.starts_with(a < b ? 'L' : 'G');
}

bool comparison_outcome(const FloatInstruction& it, const FloatResult& result, std::span<const double> in, bool other) {
  bool outcome =
      relation_holds(it.relation, in[0], in[1]) && (in.size() < 4 || relation_holds(it.relation, in[2], in[3]));
  if (result.is_complement) outcome = it.relation.starts_with('M') ? std::isnan(in[0]) && std::isnan(in[1]) : !outcome;
  return it.combination == "OR" ? outcome || other : it.combination == "XOR" ? outcome != other : outcome && other;
}

double least_or_most_of(double a, double b, bool wants_least, bool passes_nans) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == passes_nans ? a : b;
  return (a == b ? std::signbit(a) : a < b) == wants_least ? a : b;
}

double exact_result(const FloatInstruction& it, const FloatResult& result, std::span<const double> in, bool predicate) {
  const auto is_plain = [](double number) { return std::abs(number) > 0x1p-50 && std::abs(number) < 0x1p50; };
  const double truth = it.format.kind == NumberFormat::Kind::signed_integer ? -1 : 1;
  switch (it.op) {
    case FloatOp::add: return fused_in(it.format, it.rounding, in[0], 1, in[1]);
    case FloatOp::multiply:
      return fused_in(it.format, it.rounding, in[0] * it.scale, in[1], it.rounding == Rounding::down ? 0.0 : -0.0);
    case FloatOp::fused: return fused_in(it.format, it.rounding, in[0], in[1], in[2]);
    case FloatOp::least_or_most: return least_or_most_of(in[0], in[1], predicate, it.passes_nans);
    case FloatOp::compare: return comparison_outcome(it, result, in, predicate) ? truth : 0;
    case FloatOp::check_division: return is_plain(in[0]) && is_plain(in[1]) ? 0 : 1;
    case FloatOp::convert:
      return it.to_whole ? whole_number(in[0], it.rounding) : converted_to(it.format, it.rounding, in[0]);
    case FloatOp::reciprocal: return 1 / in[0];
    case FloatOp::reciprocal_root: return 1 / std::sqrt(in[0]);
    case FloatOp::root: return std::sqrt(in[0]);
    case FloatOp::exp2: return std::exp2(in[0]);
    case FloatOp::log2: return std::log2(in[0]);
    case FloatOp::sine: return std::sin(2 * std::numbers::pi * in[0]);
    case FloatOp::cosine: return std::cos(2 * std::numbers::pi * in[0]);
    case FloatOp::tanh: return std::tanh(in[0]);
  }
  return NAN;
}

}  // namespace

double rounded_to(NumberFormat format, double value) { return to_double(from_double(value, format), format); }

double FloatSource::value(std::uint64_t bits) const {
  if (operand.kind == sass::Operand::Kind::real)
    return contains(operand.text, "NAN") ? NAN : rounded_to(format, std::strtod(operand.text.c_str(), nullptr));
  const double number = to_double(is_upper_word ? bits << 32 : bits >> shift, format);
  const double magnitude = operand.absolute ? std::abs(number) : number;
  return operand.negated ? -magnitude : magnitude;
}

double FloatInstruction::compute(const FloatResult& result, std::span<const double> in, bool predicate_value) const {
  std::array<double, 4> sources{};
  for (std::size_t at = 0; at < in.size(); ++at)
    sources.at(at) = flushes && result.sources[at].format == f32 ? flushed(in[at]) : in[at];
  double value = exact_result(*this, result, std::span(sources).first(in.size()), predicate_value);
  if (!format.is_real()) return value;
  if (saturates) value = value > 0 ? std::min(value, 1.0) : 0;
  if (rectifies && value < 0) value = 0;
  value = rounded_to(format, value);
  if (stays_finite && std::isinf(value)) value = to_double(from_double(value, format) - 1, format);
  return flushes && format == f32 ? flushed(value) : value;
}

std::uint64_t FloatInstruction::bits(double value) const {
  // The GPU has one NaN in each format of up to 32 bits.
  if (format.is_real())
    return std::isnan(value) && format.size < 8 ? (1ULL << (8 * format.size - 1)) - 1 : from_double(value, format);
  const bool is_signed = format.kind == NumberFormat::Kind::signed_integer;
  const auto range = std::ldexp(1.0L, static_cast<int>(8 * format.size) - (is_signed ? 1 : 0));
  const auto whole = std::isnan(value) ? 0 : std::clamp<long double>(value, is_signed ? -range : 0, range - 1);
  return is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(whole)) : static_cast<std::uint64_t>(whole);
}

}  // namespace warpsight::dataflow
