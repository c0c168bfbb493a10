#pragma once

// The vocabulary in which semantics_*.cpp say what instructions compute. To lift an instruction is to turn it into
// terms.

#include <map>
#include <span>
#include <string_view>

#include "debugger/dataflow/effect.hpp"

namespace warpsight::dataflow {

// A term with its list, so that operators can be used.
struct Value {
  Terms* terms = nullptr;
  Term term = Terms::zero;

  Value number(std::uint64_t value) const { return {terms, terms->constant(value)}; }
  Value apply(Op op, Value other) const { return {terms, terms->make(op, term, other.term)}; }
  Value native(Native function) const {
    return {terms, terms->make({Op::native, {term}, static_cast<std::uint64_t>(function)})};
  }

  Value operator+(Value other) const { return apply(Op::add, other); }
  Value operator*(Value other) const { return apply(Op::multiply, other); }
  Value operator&(Value other) const { return apply(Op::bit_and, other); }
  Value operator|(Value other) const { return apply(Op::bit_or, other); }
  Value operator^(Value other) const { return apply(Op::bit_xor, other); }
  Value operator+(std::uint64_t other) const { return *this + number(other); }
  Value operator&(std::uint64_t other) const { return *this & number(other); }
  Value operator^(std::uint64_t other) const { return *this ^ number(other); }
  Value operator<<(std::uint64_t count) const { return apply(Op::shift_left, number(count)); }
  Value operator>>(std::uint64_t count) const { return apply(Op::shift_right, number(count)); }
  Value operator!() const { return *this ^ 1; }

  Value equals(Value other) const { return apply(Op::equal, other); }
  Value is_zero() const { return equals(number(0)); }
  Value below(Value other) const { return apply(Op::less, other); }
  Value extended(std::uint64_t bits = 32) const { return {terms, terms->make({Op::extend, {term}, bits})}; }
  Value low() const { return *this & word_bits; }
  Value high() const { return *this >> 32; }
  Value then(Value yes, Value no) const { return {terms, terms->make(Op::select, term, yes.term, no.term)}; }
};

struct FloatSource;

class Lifter {
 public:
  using Operand = sass::Operand;

  Lifter(const sass::Instruction& lifted, Effect& effect);

  const sass::Instruction& instruction;
  // Any method that meets an unexpected operand or modifier clears this. The instruction's results are then unknown.
  bool understood = true;

  bool has(std::string_view modifier) const { return instruction.has(modifier); }
  // Clears `understood` if the instruction has a modifier that is not in this space-separated list.
  void allow(std::string_view modifiers);
  // Clears `understood` if the instruction has no such operand.
  const Operand& operand(std::size_t position);
  std::size_t operand_count() const { return instruction.operands.size(); }
  // The position of the first operand, from `position` on, that is not a predicate.
  std::size_t skip_predicates(std::size_t position) const;

  Value number(std::uint64_t value) { return {&effect_.terms, effect_.terms.constant(value)}; }
  Value make(Node node) { return {&effect_.terms, effect_.terms.make(node)}; }
  Value leaf(Op op, std::uint64_t detail, Value a = {}, Value b = {});
  Value unknown(std::uint64_t mask = word_bits) { return leaf(Op::unknown, mask); }
  Value variable(Variable which) { return leaf(Op::variable, which); }
  Value read(sass::Register reg);
  Value read(sass::Guard guard) { return guard.negated ? !read(guard.predicate) : read(guard.predicate); }
  Value read_pair(sass::Register reg) { return read(reg) | read(reg.plus(1)) << 32; }

  // An operand's bits, whatever its sign or suffix. `step` is 1 for the upper word of a pair.
  Value raw(const Operand& source, int step = 0);
  // These read the operand at a position, with its sign applied. For an addend, a negated 0 is 2^32, so that it
  // carries.
  Value addend(std::size_t position);
  Value word(std::size_t position);
  Value pair(std::size_t position);
  Value predicate(std::size_t position);
  Value real(const FloatSource& source);
  Value address(const sass::Access& access);

  void write(sass::Register reg, Value value);
  void write(std::size_t position, Value value);
  void write_pair(std::size_t position, Value value);
  void mark_paired_carry(std::size_t position);

 private:
  Effect& effect_;
};

// One row for each opcode, in the file of its family. A row also serves the uniform form: IADD3 covers UIADD3.
using Lift = void (*)(Lifter&);
using Semantics = std::map<std::string_view, Lift>;
Semantics integer_semantics();
Semantics logic_semantics();
Semantics float_semantics();
// False if float_instruction doesn't know it.
bool lift_floating(Lifter& lifter);

// Combines a comparison with the predicate at `position`, and writes the two results of a …SETP.
void write_comparison(Lifter& lifter, Value outcome, std::size_t position);

}  // namespace warpsight::dataflow
