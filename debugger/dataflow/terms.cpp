#include "debugger/dataflow/terms.hpp"

#include <algorithm>
#include <bit>

namespace warpsight::dataflow {
namespace {

// A bit of the sum is known where both inputs and the carry are, and the carry is where the extreme sums agree on it.
Bits add_bits(Bits a, Bits b, std::uint64_t carry = 0) {
  const auto most = a.most() + b.most() + carry;
  const auto least = a.least() + b.least() + carry;
  const auto carry_known = ~(most ^ a.most() ^ b.most()) | (least ^ a.least() ^ b.least());
  return Bits::part(least, a.known & b.known & carry_known);
}

Bits subtract_bits(Bits a, Bits b) { return add_bits(a, b.inverted(), 1); }

Bits multiply_bits(Bits a, Bits b) {
  const auto by_a = std::countr_one(a.known) + std::countr_one(b.zeros());
  const auto by_b = std::countr_one(b.known) + std::countr_one(a.zeros());
  return Bits::part(a.value * b.value, low_bits(std::min(by_a, by_b)));
}

Bits divide_bits(Bits product, Bits factor) {
  if (!factor.is_exact() || factor.value == 0) return {};
  const int twos = std::countr_zero(factor.value);
  const auto odd = factor.value >> twos;
  auto inverse = odd;  // Each round of Newton's method doubles the number of right bits.
  for (int round = 0; round < 5; ++round) inverse *= 2 - odd * inverse;
  return Bits::part((product.value >> twos) * inverse, low_bits(std::max(std::countr_one(product.known) - twos, 0)));
}

Bits shift_bits(Op op, Bits a, std::uint64_t count) {
  if (op == Op::shift_signed) {
    const auto shift = [&](std::uint64_t bits) {
      return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits) >> std::min<std::uint64_t>(count, 63));
    };
    return {shift(a.value), shift(a.known)};
  }
  if (count >= 64) return Bits::exactly(0);
  if (op == Op::shift_left) return {a.value << count, a.known << count | low_bits(count)};
  return {a.value >> count, a.known >> count | ~(all_bits >> count)};
}

// What `copies`, which all repeat one bit, tell of that bit.
Bits sign_from(Bits result, std::uint64_t copies, std::uint64_t sign) {
  return (result.known & copies) == 0 ? Bits{} : Bits::part((result.value & copies) != 0 ? sign : 0, sign);
}

Bits join(Bits a, Bits b) { return {a.value | b.value, a.known | b.known}; }

constexpr Bits unknown_predicate = Bits::part(0, all_bits - 1);

Operands invert_shift(Op op, Bits result, Bits count) {
  if (!count.is_exact() || count.value >= 64) return {};
  if (op == Op::shift_left) return {Bits{result.value >> count.value, result.known >> count.value}};
  const Bits shifted{result.value << count.value, result.known << count.value};
  if (op == Op::shift_right) return {shifted};
  return {join(shifted, sign_from(result, ~(all_bits >> count.value), ~(all_bits >> 1)))};
}

Operands invert_select(Bits result, const Operands& in) {
  if (in[0].is(1) || result.conflicts_with(in[2])) return {Bits::exactly(1), result, {}};
  if (in[0].is(0) || result.conflicts_with(in[1])) return {Bits::exactly(0), {}, result};
  return {};
}

// If two numbers differ, and only one bit of one is open, then that bit differs.
Bits unequal_to(Bits open, Bits other) {
  const bool decides = other.is_exact() && std::has_single_bit(~open.known) && !open.conflicts_with(other);
  return decides ? Bits::part(~other.value, ~open.known) : Bits{};
}

}  // namespace

Bits evaluate(const Node& node, const Operands& operands) {
  const auto [a, b, c] = operands;
  switch (node.op) {
    case Op::constant: return Bits::exactly(node.detail);
    case Op::unknown: return Bits::part(0, ~node.detail);
    case Op::add: return add_bits(a, b);
    case Op::multiply: return multiply_bits(a, b);
    case Op::bit_and: return {a.value & b.value, (a.value & b.value) | a.zeros() | b.zeros()};
    case Op::bit_or: return {a.value | b.value, a.value | b.value | (a.zeros() & b.zeros())};
    case Op::bit_xor: return Bits::part(a.value ^ b.value, a.known & b.known);
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_signed: return b.is_exact() ? shift_bits(node.op, a, b.value) : Bits{};
    case Op::extend:
      return shift_bits(Op::shift_signed, shift_bits(Op::shift_left, a, 64 - node.detail), 64 - node.detail);
    case Op::equal:
      return a.conflicts_with(b)            ? Bits::exactly(0)
             : a.is_exact() && b.is_exact() ? Bits::exactly(1)
                                            : unknown_predicate;
    case Op::less:
      return a.most() < b.least() ? Bits::exactly(1) : a.least() >= b.most() ? Bits::exactly(0) : unknown_predicate;
    case Op::select: return a.is(1) ? b : a.is(0) ? c : b.common_with(c);
    case Op::native: return evaluate_native(node.detail, operands);
    default: return Bits::part(0, ~word_bits);
  }
}

Operands invert(const Node& node, Bits result, const Operands& operands) {
  const auto a = operands[0];
  const auto b = operands[1];
  switch (node.op) {
    case Op::add: return {subtract_bits(result, b), subtract_bits(result, a)};
    case Op::multiply: return {divide_bits(result, b), divide_bits(result, a)};
    case Op::bit_and:
      return {Bits{result.value, result.value | (result.zeros() & b.value)},
              Bits{result.value, result.value | (result.zeros() & a.value)}};
    case Op::bit_or:
      return {Bits{result.value & b.zeros(), result.zeros() | (result.value & b.zeros())},
              Bits{result.value & a.zeros(), result.zeros() | (result.value & a.zeros())}};
    case Op::bit_xor:
      return {Bits::part(result.value ^ b.value, result.known & b.known),
              Bits::part(result.value ^ a.value, result.known & a.known)};
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_signed: return invert_shift(node.op, result, b);
    case Op::extend: {
      const auto kept = low_bits(node.detail);
      return {join(Bits::part(result.value, result.known & kept), sign_from(result, ~kept, kept / 2 + 1))};
    }
    case Op::equal:
      return result.is(1) ? Operands{b, a} : result.is(0) ? Operands{unequal_to(a, b), unequal_to(b, a)} : Operands{};
    case Op::select: return invert_select(result, operands);
    default: return {};
  }
}

Term Terms::constant(std::uint64_t value) {
  if (value <= 1) return static_cast<Term>(value);
  nodes_.push_back({Op::constant, {}, value});
  return size() - 1;
}

Term Terms::make(Node node) {
  if (node.op == Op::constant) return constant(node.detail);
  const auto [a, b, c] = node.operands;
  if (node.op == Op::select && (a == one || b == c)) return b;
  if (node.op == Op::select && a == zero) return c;
  if (node.op == Op::add || node.op == Op::bit_or || node.op == Op::bit_xor) {
    if (a == zero || b == zero) return a == zero ? b : a;
  }
  if (node.op == Op::multiply && (a == one || b == one)) return a == one ? b : a;
  if (node.op == Op::multiply && nodes_[b].op == Op::constant && std::has_single_bit(nodes_[b].detail)) {
    return make(Op::shift_left, a, constant(std::countr_zero(nodes_[b].detail)));
  }
  if (node.op >= Op::add) {
    const auto bits = [&](Term term) {
      return nodes_[term].op == Op::constant ? Bits::exactly(nodes_[term].detail) : Bits{};
    };
    if (const auto value = evaluate(node, {bits(a), bits(b), bits(c)}).exact()) return constant(*value);
  }
  nodes_.push_back(node);
  return size() - 1;
}

}  // namespace warpsight::dataflow
