// Sums, products, shifts and comparisons of integers.

#include "debugger/dataflow/lifter.hpp"

namespace warpsight::dataflow {
namespace {

// The predicates from `position` to the end, which are the carries into an .X instruction.
Value carries_in(Lifter& lifter, std::size_t position) {
  auto sum = lifter.number(0);
  lifter.understood &= lifter.has("X") == (position < lifter.operand_count());
  for (; position < lifter.operand_count(); ++position) sum = sum + lifter.predicate(position);
  return sum;
}

// Writes the low word of a sum, and the carries that are named before the operand at `first_source`.
void write_sum(Lifter& lifter, Value sum, std::size_t first_source) {
  lifter.write(0, sum.low());
  if (first_source == 3 && !lifter.operand(2).reg.is_fixed()) {
    lifter.write(1, !sum.high().is_zero());
    lifter.write(2, sum >> 33 & 1);
    lifter.mark_paired_carry(1);
    lifter.mark_paired_carry(2);
  } else if (first_source > 1) {
    lifter.write(1, sum.high() & 1);
  }
}

void write_unknown_carries(Lifter& lifter, std::size_t first_source) {
  for (std::size_t position = 1; position < first_source; ++position) lifter.write(position, lifter.unknown(1));
}

void lift_add(Lifter& lifter, std::size_t count) {
  lifter.allow("X 64");
  const auto first = lifter.skip_predicates(1);
  auto sum = carries_in(lifter, first + count);
  for (auto position = first; position < first + count; ++position) {
    sum = sum + (lifter.has("64") ? lifter.pair(position) : lifter.addend(position));
  }
  if (!lifter.has("64")) return write_sum(lifter, sum, first);
  lifter.write_pair(0, sum);
  write_unknown_carries(lifter, first);
}

void lift_multiply_add(Lifter& lifter) {
  lifter.allow("MOV IADD SHL U32 X WIDE HI");
  const auto first = lifter.skip_predicates(1);
  const auto carry = carries_in(lifter, first + 3);
  const auto a = lifter.word(first);
  const auto b = lifter.word(first + 1);
  if (!lifter.has("WIDE") && !lifter.has("HI")) {
    lifter.write(0, (a * b + lifter.addend(first + 2) + carry).low());
    return write_unknown_carries(lifter, first);
  }
  const auto& third = lifter.operand(first + 2);
  lifter.understood &= third.kind != sass::Operand::Kind::immediate;
  const auto c = lifter.pair(first + 2);
  const auto sum = (lifter.has("U32") ? a * b : a.extended() * b.extended()) + c + carry;
  if (lifter.has("WIDE")) {
    lifter.write_pair(0, sum);
  } else {
    lifter.write(0, sum.high());
  }
  if (first == 2 && !third.negated) return lifter.write(1, sum.below(c) | (carry & sum.equals(c)));
  write_unknown_carries(lifter, first);
}

// LEA adds the low word of a shifted pair, and LEA.HI the high one. A sign belongs to the shifted word.
void lift_scaled_add(Lifter& lifter) {
  lifter.allow("HI X SX32");
  const auto first = lifter.skip_predicates(1);
  const bool has_upper = lifter.has("HI") && !lifter.has("SX32");
  const auto count_position = first + (has_upper ? 3 : 2);
  const auto& source = lifter.operand(first);
  const auto count = lifter.word(count_position) & 31;
  auto whole = lifter.raw(source);
  if (has_upper) whole = whole | lifter.raw(lifter.operand(first + 2)) << 32;
  if (lifter.has("SX32")) whole = whole.extended();
  whole = whole.apply(Op::shift_left, count);
  auto part = lifter.has("HI") ? whole.high() : whole.low();
  if (source.negated || source.inverted) part = (part ^ word_bits) + (source.negated ? 1 : 0);
  write_sum(lifter, part + lifter.addend(first + 1) + carries_in(lifter, count_position + 1), first);
}

void lift_funnel_shift(Lifter& lifter) {
  lifter.allow("L R W U32 S32 U64 S64 HI");
  const auto width = lifter.number(lifter.has("U64") || lifter.has("S64") ? 64 : 32);
  auto count = lifter.word(2);
  count = lifter.has("W") ? count & (width + all_bits) : count.below(width).then(count, width);
  const auto op = lifter.has("L")                          ? Op::shift_left
                  : lifter.has("S32") || lifter.has("S64") ? Op::shift_signed
                                                           : Op::shift_right;
  const auto shifted = (lifter.word(1) | lifter.word(3) << 32).apply(op, count);
  lifter.write(0, lifter.has("HI") ? shifted.high() : shifted.low());
}

bool compares_pairs(const Lifter& lifter) { return lifter.has("U64") || lifter.has("S64"); }

Value is_less(const Lifter& lifter, Value a, Value b) {
  if (lifter.has("U32") || lifter.has("U64")) return a.below(b);
  const auto sign = std::uint64_t{1} << (lifter.has("S64") ? 63 : 31);
  return (a ^ sign).below(b ^ sign);
}

void lift_comparison(Lifter& lifter) {
  lifter.allow("EQ NE LT LE GT GE U32 U64 S64 AND OR XOR EX");
  const auto a = compares_pairs(lifter) ? lifter.pair(2) : lifter.word(2);
  const auto b = compares_pairs(lifter) ? lifter.pair(3) : lifter.word(3);
  auto outcome = lifter.has("EQ")   ? a.equals(b)
                 : lifter.has("NE") ? !a.equals(b)
                 : lifter.has("LT") ? is_less(lifter, a, b)
                 : lifter.has("GE") ? !is_less(lifter, a, b)
                 : lifter.has("GT") ? is_less(lifter, b, a)
                                    : !is_less(lifter, b, a);
  // With .EX these are the upper words, and the last operand is the outcome for the lower ones.
  if (lifter.has("EX")) outcome = a.equals(b).then(lifter.predicate(5), outcome);
  write_comparison(lifter, outcome, 4);
}

Value least_or_most(const Lifter& lifter, Value wants_least, Value a, Value b) {
  return (is_less(lifter, a, b) ^ wants_least).then(b, a);
}

// The sources are followed by a predicate that chooses the minimum, and on sm_120 by one more that is always !PT.
void lift_least_or_most(Lifter& lifter, std::size_t count, bool adds_first) {
  lifter.allow("U32 S32 U64 S64");
  const auto result_position = lifter.skip_predicates(0);
  const auto first = lifter.skip_predicates(result_position + 1);
  const auto wants_least = lifter.predicate(first + count);
  lifter.understood &= lifter.operand_count() == first + count + 1 || lifter.operand(first + count + 1).text == "!PT";
  const auto source = [&](std::size_t at) {
    return compares_pairs(lifter) ? lifter.pair(first + at) : lifter.word(first + at);
  };
  auto result = source(0);
  if (count == 3)
    result = adds_first ? (result + source(1)).low() : least_or_most(lifter, wants_least, result, source(1));
  result = least_or_most(lifter, wants_least, result, source(count - 1));
  compares_pairs(lifter) ? lifter.write_pair(result_position, result) : lifter.write(result_position, result);
  for (std::size_t position = 0; position < first; ++position) {
    if (position != result_position) lifter.write(position, lifter.unknown(1));
  }
}

void lift_absolute(Lifter& lifter) {
  lifter.allow("");
  const auto value = lifter.word(1);
  lifter.write(0, (value >> 31).then(((value ^ word_bits) + 1).low(), value));
}

}  // namespace

Semantics integer_semantics() {
  return {{"IABS", lift_absolute},
          {"IADD", [](Lifter& it) { lift_add(it, 2); }},
          {"IADD3", [](Lifter& it) { lift_add(it, 3); }},
          {"IMAD", lift_multiply_add},
          {"IMNMX", [](Lifter& it) { lift_least_or_most(it, 2, false); }},
          {"ISETP", lift_comparison},
          {"LEA", lift_scaled_add},
          {"SHF", lift_funnel_shift},
          {"VIADD", [](Lifter& it) { lift_add(it, 2); }},
          {"VIADDMNMX", [](Lifter& it) { lift_least_or_most(it, 3, true); }},
          {"VIMNMX", [](Lifter& it) { lift_least_or_most(it, 2, false); }},
          {"VIMNMX3", [](Lifter& it) { lift_least_or_most(it, 3, false); }}};
}

}  // namespace warpsight::dataflow
