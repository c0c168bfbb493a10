// The single-precision instructions that indexes pass through, in the program's arithmetic or in integer division.

#include <cmath>
#include <cstdlib>

#include "debugger/dataflow/lifter.hpp"

namespace warpsight::dataflow {
namespace {

std::uint64_t half_bits(Lifter& lifter, std::size_t position) {
  const auto& source = lifter.operand(position);
  const double number = std::strtod(source.text.c_str(), nullptr);
  lifter.understood &= source.kind == sass::Operand::Kind::real && std::abs(number) <= 65504;
  if (!lifter.understood) return 0;
  const int exponent = number == 0 ? -14 : std::max(std::ilogb(number), -14);
  const auto magnitude = (exponent + 14) * 1024L + std::lround(std::ldexp(std::abs(number), 10 - exponent));
  return static_cast<std::uint64_t>(magnitude) | (std::signbit(number) ? 0x8000U : 0U);
}

// "HFMA2 R0, -RZ, RZ, 1.875, 0" is how the compiler loads a constant on a unit that is otherwise idle.
void lift_half_constant(Lifter& lifter) {
  lifter.allow("MMA");
  lifter.understood &= lifter.operand(1).text == "-RZ" && lifter.operand(2).text == "RZ" && lifter.operand_count() == 5;
  if (lifter.understood) lifter.write(0, lifter.number(half_bits(lifter, 3) << 16 | half_bits(lifter, 4)));
}

void lift_operation(Lifter& lifter, Native function, std::size_t count) {
  lifter.allow("FTZ");
  lifter.understood &= lifter.operand_count() == count + 1;
  lifter.write(0, lifter.real(1).native(function, lifter.real(2), count == 3 ? lifter.real(3) : Value{}));
}

Value rounded(Lifter& lifter) {
  return lifter.real(1).native(lifter.has("FLOOR")   ? Native::float_floor
                               : lifter.has("CEIL")  ? Native::float_ceiling
                               : lifter.has("TRUNC") ? Native::float_truncate
                                                     : Native::float_nearest);
}

void lift_round(Lifter& lifter) {
  lifter.allow("FTZ FLOOR CEIL TRUNC");
  lifter.write(0, rounded(lifter));
}

void lift_to_integer(Lifter& lifter) {
  lifter.allow("FTZ NTZ U32 FLOOR CEIL TRUNC");
  lifter.write(0, rounded(lifter).native(lifter.has("U32") ? Native::to_unsigned : Native::to_signed));
}

void lift_from_integer(Lifter& lifter) {
  lifter.allow("F32 S32 U32 RP");
  const auto whole = lifter.has("U32") ? lifter.word(1) : lifter.word(1).extended();
  lifter.write(0, whole.native(lifter.has("RP") ? Native::to_float_upwards : Native::to_float));
}

void lift_reciprocal(Lifter& lifter) {
  lifter.allow("RCP");
  lifter.write(0, lifter.leaf(Op::estimate, 0, lifter.real(1)));
}

void lift_float_select(Lifter& lifter) {
  lifter.allow("");
  lifter.write(0, lifter.predicate(3).then(lifter.real(1), lifter.real(2)));
}

// A comparison with a NaN has no value here, so the ordered and unordered forms are the same.
Value float_less(Value a, Value b) { return a.native(Native::float_less, b) & 1; }

void lift_float_comparison(Lifter& lifter) {
  lifter.allow("EQ NE LT LE GT GE EQU NEU LTU LEU GTU GEU FTZ AND OR XOR");
  const auto is = [&](const char* relation) { return lifter.has(relation) || lifter.has(std::string(relation) + "U"); };
  const auto a = lifter.real(2);
  const auto b = lifter.real(3);
  const auto plain = is("EQ") || is("NE")   ? a.native(Native::float_equal, b) & 1
                     : is("LT") || is("GE") ? float_less(a, b)
                                            : float_less(b, a);
  write_comparison(lifter, is("NE") || is("GE") || is("LE") ? !plain : plain, 4);
}

}  // namespace

Semantics float_semantics() {
  return {{"HFMA2", lift_half_constant},
          {"FMUL", [](Lifter& it) { lift_operation(it, Native::float_multiply, 2); }},
          {"FADD", [](Lifter& it) { lift_operation(it, Native::float_add, 2); }},
          {"FFMA", [](Lifter& it) { lift_operation(it, Native::float_fused, 3); }},
          {"FRND", lift_round},
          {"F2I", lift_to_integer},
          {"I2F", lift_from_integer},
          {"I2FP", lift_from_integer},
          {"MUFU", lift_reciprocal},
          {"FSEL", lift_float_select},
          {"FSETP", lift_float_comparison}};
}

}  // namespace warpsight::dataflow
