#pragma once

// Expressions over 64-bit numbers. A register is a term whose upper half is zero, and a predicate is 0 or 1.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "debugger/dataflow/bits.hpp"

namespace warpsight::dataflow {

// A position in a list of terms. Operands come before what uses them.
using Term = std::uint32_t;

enum class Op : std::uint8_t {
  constant,  // `detail`
  unknown,   // Anything with no bits outside `detail`.
  variable,  // A register before the instruction.
  special,   // The Special named by `detail`.
  bank,      // The word at offset a of constant bank `detail`.
  load,      // What was at address a. `detail` is a packed LoadKind.
  shuffle,   // What a is in lane b.
  estimate,  // The hardware's approximate reciprocal of a.
  add,
  multiply,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  shift_signed,
  extend,  // The low `detail` bits of a, with their sign.
  equal,
  less,
  select,  // a ? b : c
  native,  // The Native named by `detail`, which is only ever computed forwards.
};

enum class Special : std::uint8_t {
  thread_x,
  thread_y,
  thread_z,
  block_x,
  block_y,
  block_z,
  lane,
  cluster_rank,
  shared_window_high
};

enum class Native : std::uint8_t {
  count_ones,
  highest_one,
  reverse,
  first_floating,  // This and all higher numbers are given out by floating_node.
};

struct Node {
  Op op = Op::constant;
  std::array<Term, 3> operands{};  // Those that it doesn't have are term 0, which is the constant 0.
  std::uint64_t detail = 0;
};

using Operands = std::array<Bits, 3>;

// The bits of the result that follow from the operands. For an input, such as a load, that is only its width.
Bits evaluate(const Node& node, const Operands& operands);
// The bits of each operand that follow from the result and the other operands.
Operands invert(const Node& node, Bits result, const Operands& operands);
Bits evaluate_native(std::uint64_t function, const Operands& operands);

struct FloatInstruction;
// Computes the form's first result from the bits of its sources, signs applied. After two sources comes its predicate.
Node floating_node(const FloatInstruction& form, std::array<Term, 3> operands);
bool is_float_comparison(const Node& node);

// Whether it multiplies its first operand. A shift by 32 only joins the two words of a pair.
inline bool scales(const Node& node, std::optional<std::uint64_t> second_operand) {
  return node.op == Op::multiply || (node.op == Op::shift_left && second_operand != 32U);
}

// Whether `node` is the reciprocal that starts an integer division. Only a division rounds its divisor upwards first,
// and it corrects whatever error the hardware's estimate has. So for such a node any close value gives the right
// quotient.
bool is_division_estimate(const Node& node, const Node& divisor);
// The bits of the nearest float to 1 / x. Empty for 0.
std::optional<std::uint32_t> estimate_reciprocal(std::uint64_t bits);

class Terms {
 public:
  static constexpr Term zero = 0;
  static constexpr Term one = 1;

  Terms() : nodes_{{Op::constant, {}, 0}, {Op::constant, {}, 1}} {}

  // Gives an existing term where that is plainly the same.
  Term make(Node node);
  Term make(Op op, Term a, Term b = zero, Term c = zero) { return make({op, {a, b, c}}); }
  Term constant(std::uint64_t value);
  Term unknown(std::uint64_t mask) { return make({Op::unknown, {}, mask}); }
  Term negate(Term predicate) { return make(Op::bit_xor, predicate, one); }

  const Node& operator[](Term term) const { return nodes_[term]; }
  Term size() const { return static_cast<Term>(nodes_.size()); }

 private:
  std::vector<Node> nodes_;
};

}  // namespace warpsight::dataflow
