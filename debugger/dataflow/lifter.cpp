#include "debugger/dataflow/lifter.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/dataflow/floating.hpp"

namespace warpsight::dataflow {

using Kind = sass::Operand::Kind;

Lifter::Lifter(const sass::Instruction& lifted, Effect& effect) : instruction(lifted), effect_(effect) {}

void Lifter::allow(std::string_view modifiers) {
  if (instruction.modifiers.empty()) return;
  const auto allowed = split(modifiers, ' ');
  for (const auto& modifier : instruction.modifiers) understood &= std::ranges::count(allowed, modifier) != 0;
}

const sass::Operand& Lifter::operand(std::size_t position) {
  static const Operand none;
  understood &= position < operand_count();
  return position < operand_count() ? instruction.operands[position] : none;
}

std::size_t Lifter::skip_predicates(std::size_t position) const {
  while (position < operand_count() && instruction.operands[position].is_predicate()) ++position;
  return position;
}

Value Lifter::leaf(Op op, std::uint64_t detail, Value a, Value b) { return make({op, {a.term, b.term}, detail}); }

Value Lifter::read(sass::Register reg) {
  if (reg.is_fixed()) return number(reg.is_predicate() ? 1 : 0);
  const auto which = variable_of(reg);
  return which ? variable(*which) : unknown(reg.is_predicate() ? 1 : word_bits);
}

Value Lifter::raw(const Operand& source, int step) {
  if (source.kind == Kind::reg && !source.is_predicate()) return read(source.reg.plus(step));
  if (source.kind == Kind::immediate)
    return number(static_cast<std::uint64_t>(source.value) >> (32 * step) & word_bits);
  if (source.kind == Kind::constant && source.bank) {
    const auto offset = read(source.reg) + read(source.uniform) + (source.value + 4ULL * step);
    return leaf(Op::bank, *source.bank, offset.low());
  }
  understood = false;
  return number(0);
}

Value Lifter::addend(std::size_t position) {
  const auto& source = operand(position);
  understood &= source.suffix.empty() && !source.absolute;
  const auto value = raw(source);
  return source.negated ? (value ^ word_bits) + 1 : source.inverted ? value ^ word_bits : value;
}

Value Lifter::word(std::size_t position) {
  return operand(position).negated ? addend(position).low() : addend(position);
}

Value Lifter::pair(std::size_t position) {
  const auto& source = operand(position);
  understood &= (source.suffix.empty() || source.suffix == "64") && !source.absolute;
  const auto value = raw(source) | raw(source, 1) << 32;
  return source.negated ? (value ^ all_bits) + 1 : source.inverted ? value ^ all_bits : value;
}

Value Lifter::real(const FloatSource& source) {
  const auto& it = source.operand;
  const auto width = std::uint64_t{8} * source.format.size;
  if (it.kind == Kind::real) {
    understood &= !contains(it.text, "NAN") && source.format.is_real();
    return number(understood ? from_double(source.value(0), source.format) : 0);
  }
  understood &= !it.inverted && (source.format.is_real() ? it.suffix.empty() : !it.negated && !it.absolute);
  auto value = width == 64 ? raw(it) | raw(it, 1) << 32 : raw(it);
  if (width < 32) value = value >> source.shift & low_bits(width);
  const auto sign = std::uint64_t{1} << (width - 1);
  if (it.absolute) value = value & (sign - 1);
  return it.negated ? value ^ sign : value;
}

Value Lifter::predicate(std::size_t position) {
  const auto& source = operand(position);
  understood &= source.is_predicate();
  return source.is_predicate() ? read(sass::Guard{source.reg, source.negated}) : number(0);
}

Value Lifter::address(const sass::Access& access) {
  const auto base = access.base_is_pair ? read_pair(access.base) : read(access.base) * number(access.scale);
  const auto sum = base + (access.wide ? read_pair(access.uniform) : read(access.uniform)) + access.offset;
  if (access.size_in_low_bits) return sum & ~std::uint64_t{access.alignment - 1};
  return access.wide ? sum : sum.low();
}

void Lifter::write(sass::Register reg, Value value) {
  if (const auto which = variable_of(reg)) effect_.writes.emplace_back(*which, value.term);
}

void Lifter::write(std::size_t position, Value value) {
  const auto& target = operand(position);
  understood &= target.kind == Kind::reg;
  if (understood) write(target.reg, value);
}

void Lifter::write_pair(std::size_t position, Value value) {
  write(position, value.low());
  if (understood) write(operand(position).reg.plus(1), value.high());
}

void Lifter::mark_paired_carry(std::size_t position) {
  if (const auto which = variable_of(operand(position).reg)) effect_.paired_carries.push_back(*which);
}

void write_comparison(Lifter& lifter, Value outcome, std::size_t position) {
  const auto other = lifter.predicate(position);
  const auto combine = [&](Value value) {
    if (lifter.has("AND")) return other.term == Terms::one ? value : value & other;
    return lifter.has("OR") ? value | other : value ^ other;
  };
  lifter.understood &= lifter.has("AND") || lifter.has("OR") || lifter.has("XOR");
  lifter.write(0, combine(outcome));
  if (!lifter.operand(1).reg.is_fixed()) lifter.write(1, combine(!outcome));
}

}  // namespace warpsight::dataflow
