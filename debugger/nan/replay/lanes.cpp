// Instructions whose result in one lane depends on the others. A shuffle is in integer.cpp.

#include <algorithm>
#include <bit>

#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

Cell truth(bool value, bool known = true) { return {value ? 1U : 0U, {}, known}; }

void vote(Step& step) {
  const auto& operands = step.instruction.operands;
  std::uint32_t ballot = 0;
  bool known = true;
  step.for_each_lane([&] {
    const auto value = step.predicate(operands.back());
    known = known && value;
    ballot |= value == true ? 1U << step.lane_number : 0;
  });
  const bool all = ballot == step.active;
  const bool outcome = step.has("ALL") ? all : step.has("ANY") ? ballot != 0 : all || ballot == 0;
  step.for_each_lane([&] {
    if (operands.size() == 3) step.write(operands[0].reg, {ballot, {}, known});
    step.write(step.operand(operands.size() - 2).reg, truth(outcome, known));
  });
}

void elect(Step& step) {
  const auto first = static_cast<std::uint32_t>(std::countr_zero(step.active));
  step.for_each_lane([&] {
    step.write(step.operand(0).reg, truth(step.lane_number == first));
    step.write(step.operand(1).reg, {first});
  });
}

void reduce(Step& step) {
  std::optional<Cell> total;
  const std::uint32_t sign = step.has("S32") ? 0x80000000 : 0;
  step.for_each_lane([&] {
    const auto next = step.read(step.operand(1));
    const auto a = total.value_or(next).bits;
    const auto b = next.bits;
    const auto bits = !total            ? b
                      : step.has("SUM") ? a + b
                      : step.has("MIN") ? std::min(a ^ sign, b ^ sign) ^ sign
                      : step.has("MAX") ? std::max(a ^ sign, b ^ sign) ^ sign
                      : step.has("OR")  ? a | b
                      : step.has("XOR") ? a ^ b
                                        : a & b;
    total = {bits, {}, next.known && total.value_or(next).known};
  });
  step.write(step.operand(0).reg, total.value_or(unknown_cell));
}

// "R2UR P0, UR10, R15" takes the first lane's value, and marks the lanes that have another.
void make_uniform(Step& step) {
  const auto first = step.read(step.operand(2));
  step.write(step.operand(1).reg, first);
  step.for_each_lane([&] {
    const auto own = step.read(step.operand(2));
    const auto earlier = step.has("OR") ? step.predicate(step.operand(0)) : false;
    step.write(step.operand(0).reg,
               truth(own.bits != first.bits || earlier == true, own.known && first.known && earlier));
  });
}

// Of a tile of 8 by 8 16-bit numbers.
void transpose_tile(Step& step) {
  if (!step.has("MT88")) return step.for_each_lane([&] { step.write_unknown_results(); });
  PerLane<Cell> tile;
  step.for_each_lane([&] { tile[step.lane_number] = step.read(step.operand(1)); });
  step.for_each_lane([&] {
    const auto row = step.lane_number / 4;
    const auto& low = tile[step.lane_number % 4 * 8 + row / 2];
    const auto& high = tile[step.lane_number % 4 * 8 + 4 + row / 2];
    step.write(step.operand(0).reg, {low.half(row % 2) | high.half(row % 2) << 16,
                                     {low.tags[row % 2], high.tags[row % 2]},
                                     low.known && high.known});
  });
}

// There are always enough registers here.
void grant_registers(Step& step) {
  if (step.operand(0).is_predicate()) step.write(step.operand(0).reg, truth(true));
}

}  // namespace

Execute lane_executor(const sass::Instruction& instruction) {
  switch (instruction.traits.kind) {
    case sass::Kind::move:
      return instruction.operands.size() == 3 && instruction.operands[0].is_predicate() ? make_uniform : nullptr;
    case sass::Kind::vote: return vote;
    case sass::Kind::elect: return elect;
    case sass::Kind::warp_reduction: return reduce;
    case sass::Kind::matrix_move: return transpose_tile;
    case sass::Kind::set_register_count: return grant_registers;
    default: return nullptr;
  }
}

}  // namespace warpsight::nan
