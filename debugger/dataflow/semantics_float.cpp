// Lifts the floating-point instructions that indexes pass through, in a program's arithmetic or in integer division.
// What they compute is in floating.cpp. Packed halves and approximate functions are left unknown.

#include <algorithm>
#include <array>

#include "debugger/dataflow/floating.hpp"
#include "debugger/dataflow/lifter.hpp"

namespace warpsight::dataflow {
namespace {

// "HFMA2 R0, -RZ, RZ, 1.875, 0" is how the compiler loads a constant on a unit that is otherwise idle.
void lift_half_constant(Lifter& lifter) {
  lifter.allow("MMA");
  lifter.understood &= lifter.operand(1).text == "-RZ" && lifter.operand(2).text == "RZ" && lifter.operand_count() == 5;
  if (lifter.understood)
    lifter.write(
        0, lifter.real(FloatSource{lifter.operand(3), f16}) << 16 | lifter.real(FloatSource{lifter.operand(4), f16}));
}

void lift_float_select(Lifter& lifter) {
  lifter.allow("");
  lifter.write(0, lifter.predicate(3).then(lifter.real({lifter.operand(1)}), lifter.real({lifter.operand(2)})));
}

}  // namespace

Semantics float_semantics() { return {{"HFMA2", lift_half_constant}, {"FSEL", lift_float_select}}; }

bool lift_floating(Lifter& lifter) {
  auto form = float_instruction(lifter.instruction);
  if (!form) return false;
  const auto& result = form->results.front();
  const auto is_short = [](NumberFormat format) { return format.is_real() && format.size < 4; };
  lifter.understood &= form->format.size >= 4 && !is_short(result.sources.front().format) &&
                       form->op != FloatOp::check_division && form->op <= FloatOp::reciprocal &&
                       !form->upper_word_only && !lifter.has("TF32") && !form->relation.starts_with('M');
  if (!lifter.understood) return true;

  std::array<Term, 3> sources{};
  std::ranges::transform(result.sources, sources.begin(),
                         [&](const FloatSource& source) { return lifter.real(source).term; });
  if (form->op == FloatOp::reciprocal) {
    lifter.write(0, lifter.make({Op::estimate, sources}));
  } else if (result.target.is_predicate()) {
    // The other predicate is combined in terms, so that the solver can work backwards through it.
    sources[2] = Terms::one;
    form->combination = "AND";
    write_comparison(lifter, lifter.make(floating_node(*form, sources)) & 1, 4);
  } else {
    if (form->op == FloatOp::least_or_most || form->op == FloatOp::compare)
      sources[2] = lifter.read(form->predicate).term;
    const auto value = lifter.make(floating_node(*form, sources));
    form->format.size == 8 ? lifter.write_pair(0, value) : lifter.write(0, value);
  }
  return true;
}

}  // namespace warpsight::dataflow
