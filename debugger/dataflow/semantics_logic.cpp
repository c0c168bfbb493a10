// Moves, bitwise logic, predicates, special registers and shuffles.

#include <algorithm>
#include <array>
#include <map>

#include "debugger/dataflow/lifter.hpp"

namespace warpsight::dataflow {
namespace {

// The function of `inputs` whose truth table is `table`, with the first input as the highest bit of a row's number.
// It is kept in its simplest form, since an `and` can be run backwards and a sum of minterms can't.
Value from_truth_table(std::uint64_t table, std::span<const Value> inputs, Value ones) {
  if (inputs.empty()) return (table & 1) != 0 ? ones : ones.number(0);
  const auto half = std::uint64_t{1} << (inputs.size() - 1);
  const auto full = low_bits(half);
  const auto if_clear = table & full;
  const auto if_set = table >> half & full;
  const auto input = inputs[0];
  const auto rest = [&](std::uint64_t part) { return from_truth_table(part, inputs.subspan(1), ones); };
  if (if_set == if_clear || input.term == Terms::zero) return rest(if_clear);
  if (input.term == ones.term) return rest(if_set);
  if (if_set == (if_clear ^ full)) return input ^ rest(if_clear);
  if (if_clear == 0) return input & rest(if_set);
  if (if_set == 0) return (input ^ ones) & rest(if_clear);
  if (if_set == full) return input | rest(if_clear);
  if (if_clear == full) return (input ^ ones) | rest(if_set);
  return (input & rest(if_set)) | ((input ^ ones) & rest(if_clear));
}

std::uint64_t immediate_at(Lifter& lifter, std::size_t position) {
  lifter.understood &= lifter.operand(position).kind == sass::Operand::Kind::immediate;
  return lifter.operand(position).value;
}

void lift_lookup(Lifter& lifter) {
  lifter.allow("LUT");
  const auto at = lifter.skip_predicates(0);
  const std::array inputs{lifter.word(at + 1), lifter.word(at + 2), lifter.word(at + 3)};
  const auto result = from_truth_table(immediate_at(lifter, at + 4), inputs, lifter.number(word_bits));
  lifter.write(at, result);
  if (at > 0) lifter.write(0, (!result.is_zero()) | lifter.predicate(at + 5));
}

void lift_predicate_lookup(Lifter& lifter) {
  lifter.allow("LUT");
  const auto input = [&](std::size_t position) {
    const auto& source = lifter.operand(position);
    return source.suffix == "SIGN" && !source.negated ? lifter.raw(source) >> 31 : lifter.predicate(position);
  };
  const std::array inputs{input(2), input(3), input(4)};
  lifter.write(0, from_truth_table(immediate_at(lifter, 5), inputs, lifter.number(1)));
  lifter.write(1, lifter.unknown(1));
}

void lift_move(Lifter& lifter) {
  lifter.allow("64");
  lifter.understood &= lifter.operand_count() == 2;
  lifter.has("64") ? lifter.write_pair(0, lifter.pair(1)) : lifter.write(0, lifter.word(1));
}

void lift_select(Lifter& lifter) {
  lifter.allow("64");
  if (lifter.has("64")) return lifter.write_pair(0, lifter.predicate(3).then(lifter.pair(1), lifter.pair(2)));
  lifter.write(0, lifter.predicate(3).then(lifter.word(1), lifter.word(2)));
}

void lift_permute(Lifter& lifter) {
  lifter.allow("");
  const auto bytes = lifter.word(1) | lifter.word(3) << 32;
  const auto selectors = lifter.word(2);
  auto result = lifter.number(0);
  for (std::uint64_t place = 0; place < 4; ++place) {
    const auto selector = selectors >> (4 * place);
    const auto byte = bytes.apply(Op::shift_right, (selector & 7) << 3) & 0xff;
    result = result | (selector >> 3 & 1).then(byte.extended(8) >> 56, byte) << (8 * place);
  }
  lifter.write(0, result);
}

// With .W a count of bits wraps, and without it is limited to 32.
Value bit_count(Lifter& lifter, std::size_t position) {
  const auto count = lifter.word(position);
  return lifter.has("W") ? count & 31 : count.below(lifter.number(32)).then(count, lifter.number(32));
}

Value low_ones(Value count) { return count.number(1).apply(Op::shift_left, count) + all_bits; }

void lift_extend(Lifter& lifter) {
  lifter.allow("U32 W");
  const auto count = bit_count(lifter, 2);
  const auto value = lifter.word(1);
  const auto unused = (count ^ all_bits) + 65;
  lifter.write(0, lifter.has("U32") ? value & low_ones(count)
                                    : value.apply(Op::shift_left, unused).apply(Op::shift_signed, unused).low());
}

void lift_mask(Lifter& lifter) {
  lifter.allow("W");
  lifter.write(0, low_ones(bit_count(lifter, 2)).apply(Op::shift_left, bit_count(lifter, 1)).low());
}

void lift_count(Lifter& lifter, Native function) {
  lifter.allow("");
  lifter.understood &= lifter.operand_count() == 2;
  lifter.write(0, lifter.word(1).native(function));
}

// The position of the highest bit that is not a sign, or -1. With .SH it is counted from the top.
void lift_leading_one(Lifter& lifter) {
  lifter.allow("U32 SH");
  lifter.understood &= lifter.operand_count() == 2;
  const auto value = lifter.word(1);
  const auto position =
      (lifter.has("U32") ? value : (value >> 31).then(value ^ word_bits, value)).native(Native::highest_one);
  lifter.write(0, lifter.has("SH") ? (position >> 31).then(position, position ^ 31) : position);
}

void lift_special(Lifter& lifter) {
  static const std::map<std::string_view, Special> specials{{"SR_TID.X", Special::thread_x},
                                                            {"SR_TID.Y", Special::thread_y},
                                                            {"SR_TID.Z", Special::thread_z},
                                                            {"SR_CTAID.X", Special::block_x},
                                                            {"SR_CTAID.Y", Special::block_y},
                                                            {"SR_CTAID.Z", Special::block_z},
                                                            {"SR_LANEID", Special::lane},
                                                            {"SR_CgaCtaId", Special::cluster_rank},
                                                            {"SR_SWINHI", Special::shared_window_high}};
  const auto& name = lifter.operand(1).text;
  const auto special = [&](Special which) { return lifter.leaf(Op::special, static_cast<std::uint64_t>(which)); };
  const bool to_pair = lifter.instruction.opcode.starts_with("CS2") && !lifter.has("32");
  if (name == "SRZ") return to_pair ? lifter.write_pair(0, lifter.number(0)) : lifter.write(0, lifter.number(0));
  if (name == "SR_LTMASK" || name == "SR_EQMASK") {
    return lifter.write(
        0, lifter.number(1).apply(Op::shift_left, special(Special::lane)) + (name == "SR_LTMASK" ? all_bits : 0));
  }
  const auto found = specials.find(name);
  lifter.understood &= found != specials.end() && !to_pair;
  if (lifter.understood) lifter.write(0, special(found->second));
}

sass::Register predicate_number(const Lifter& lifter, std::uint16_t index) {
  return {lifter.instruction.opcode.starts_with('U') ? sass::RegisterFile::uniform_predicate
                                                     : sass::RegisterFile::predicate,
          index};
}

void lift_predicates_to_register(Lifter& lifter) {
  lifter.allow("");
  const auto mask = immediate_at(lifter, 3);
  lifter.understood &= mask < 0x80;
  auto result = lifter.word(2) & ~mask;
  for (std::uint16_t bit = 0; bit < 7; ++bit) {
    if ((mask >> bit & 1) != 0) result = result | lifter.read(predicate_number(lifter, bit)) << bit;
  }
  lifter.write(0, result);
}

void lift_register_to_predicates(Lifter& lifter) {
  lifter.allow("");
  const auto mask = immediate_at(lifter, 2);
  const auto source = lifter.word(1);
  for (std::uint16_t bit = 0; bit < 7; ++bit) {
    if ((mask >> bit & 1) != 0) lifter.write(predicate_number(lifter, bit), source >> bit & 1);
  }
}

// As PTX defines shfl.sync: the last operand holds a limit, and a mask that divides the warp into segments.
void lift_shuffle(Lifter& lifter) {
  lifter.allow("IDX UP DOWN BFLY");
  const auto lane = lifter.leaf(Op::special, static_cast<std::uint64_t>(Special::lane));
  const auto step = lifter.word(3) & 31;
  const auto segment = lifter.word(4) >> 8 & 31;
  const auto limit = (lane & segment) | (lifter.word(4) & (segment ^ 31));
  const auto source = lifter.has("IDX")    ? (lane & segment) | (step & (segment ^ 31))
                      : lifter.has("BFLY") ? lane ^ step
                      : lifter.has("DOWN") ? lane + step
                                           : lane + (step ^ all_bits) + 1;
  const auto in_range = lifter.has("UP") ? !lane.below(limit + step) : !limit.below(source);
  lifter.write(0, in_range);
  lifter.write(1, lifter.leaf(Op::shuffle, 0, lifter.word(2), in_range.then(source, lane)));
}

}  // namespace

Semantics logic_semantics() {
  return {{"MOV", lift_move},
          {"R2UR", lift_move},
          {"SEL", lift_select},
          {"LOP3", lift_lookup},
          {"PLOP3", lift_predicate_lookup},
          {"PRMT", lift_permute},
          {"SGXT", lift_extend},
          {"BMSK", lift_mask},
          {"POPC", [](Lifter& it) { lift_count(it, Native::count_ones); }},
          {"FLO", lift_leading_one},
          {"BREV", [](Lifter& it) { lift_count(it, Native::reverse); }},
          {"S2R", lift_special},
          {"S2UR", lift_special},
          {"CS2R", lift_special},
          {"P2R", lift_predicates_to_register},
          {"P2UR", lift_predicates_to_register},
          {"R2P", lift_register_to_predicates},
          {"R2UP", lift_register_to_predicates},
          {"SHFL", lift_shuffle}};
}

}  // namespace warpsight::dataflow
