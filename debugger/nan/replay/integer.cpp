// Instructions that debugger/dataflow gives a meaning, and the tags that pass through them.

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

using dataflow::Bits;
using dataflow::Op;

Bits bits_in(const Cell& cell) { return cell.known ? Bits::exactly(cell.bits) : Bits::part(0, ~dataflow::word_bits); }

Cell special_register(Step& step, dataflow::Special which) {
  using enum dataflow::Special;
  switch (which) {
    case thread_x: return {step.lane().thread.x};
    case thread_y: return {step.lane().thread.y};
    case thread_z: return {step.lane().thread.z};
    case block_x: return {step.block.index.x};
    case block_y: return {step.block.index.y};
    case block_z: return {step.block.index.z};
    case lane: return {step.lane_number};
    case cluster_rank: return {step.block.rank};
    case shared_window_high: return step.load({MemorySpace::constant, 0x1c});
    default: return unknown_cell;
  }
}

// The values of all of the instruction's terms in the present lane. A shuffle stands for the lane that it reads.
void evaluate_terms(Step& step, std::vector<Bits>& values) {
  const auto& terms = step.decoded.effect.terms;
  values.resize(terms.size());
  for (dataflow::Term term = 0; term < terms.size(); ++term) {
    const auto& node = terms[term];
    const dataflow::Operands in{values[node.operands[0]], values[node.operands[1]], values[node.operands[2]]};
    if (node.op == Op::variable) {
      const auto& cell = step.variable(node.detail);
      values[term] = cell.known ? Bits::exactly(cell.bits) : Bits::part(0, ~dataflow::bits_of(node.detail));
    } else if (node.op == Op::special) {
      values[term] = bits_in(special_register(step, static_cast<dataflow::Special>(node.detail)));
    } else if (node.op == Op::bank && in[0].is_exact()) {
      values[term] = bits_in(
          step.load({MemorySpace::constant, in[0].value & ~Address{3}, static_cast<std::uint32_t>(node.detail)}));
    } else {
      values[term] = node.op == Op::shuffle ? in[1] : evaluate(node, in);
    }
  }
}

Comparison comparison_behind(const Step& step, sass::Register predicate) {
  return predicate.is_fixed() || predicate.is_uniform() ? std::nullopt : step.lane().compared[predicate.index % 8];
}

// The infinities and NaNs that code is written with. -1 is left out, since it is far more often an integer.
bool is_usual_constant(std::uint32_t half) {
  constexpr std::array usual{0x7c00U, 0x7e00U, 0x7f80U, 0x7fc0U, 0x7ff0U, 0x7ff8U};
  return half == 0x7fff || std::ranges::count(usual, half & 0x7fff) != 0;
}

// A constant gets a tag, which names the comparison of floats that let it through if there was one.
void tag_constants(Step& step, Cell& result, const Comparison& comparison, bool is_written_here) {
  for (std::size_t half = 0; half < 2 && result.known; ++half) {
    auto& tag = result.tags[half];
    if (!looks_special(result.half(half))) continue;
    const bool was_plain_constant = step.event(tag).kind == Event::Kind::constant && step.event(tag).operands.empty();
    const bool is_new = tag == 0 && is_usual_constant(result.half(half)) && is_written_here;
    if (is_new || (was_plain_constant && comparison) || is_compiler_helper(*step.place.function))
      tag = step.constant_tag(comparison);
  }
}

bool reads_registers(std::span<const sass::Operand> sources) {
  return std::ranges::any_of(sources, [](const auto& it) {
    return it.kind == sass::Operand::Kind::reg && !it.is_predicate() && !it.reg.is_fixed();
  });
}

// Each half that looks special takes the tag of a source's half: of one with the same bits if there is one, else of one
// that was masked, rounded or given another sign. Real numbers go before constants, which may be mere masks.
void inherit_tags(Step& step, Cell& result, std::span<const sass::Operand> sources, int word) {
  std::array<int, 2> best{};
  for (const auto& source : sources) {
    if (source.is_predicate() ||
        (source.kind != sass::Operand::Kind::reg && source.kind != sass::Operand::Kind::constant))
      continue;
    const auto cell = step.read(source, word);
    for (std::size_t from = 0; from < 2; ++from) {
      for (std::size_t to = 0; to < 2 && cell.known && cell.tags[from] != 0; ++to) {
        const bool same = ((cell.half(from) ^ result.half(to)) & 0x7fff) == 0;
        const bool is_constant = step.event(cell.tags[from]).kind == Event::Kind::constant;
        const int score = 1 + (is_constant ? 0 : 4) + (same ? 2 : 0) + (from == to ? 1 : 0);
        if (!(looks_special(result.half(to)) ? looks_special(cell.half(from))
                                             : same && from == to && cell.bits == result.bits) ||
            score <= best[to])
          continue;
        best[to] = score;
        result.tags[to] = cell.tags[from];
      }
    }
  }
}

void permute_tags(Step& step, Cell& result) {
  const auto selectors = step.read(step.operand(2)).bits;
  for (std::size_t half = 0; half < 2; ++half) {
    const auto upper_byte = selectors >> (8 * half + 4) & 15;
    if (upper_byte < 8 && upper_byte % 2 == 1)
      result.tags[half] = step.read(step.operand(upper_byte < 4 ? 1 : 3)).tags[upper_byte / 2 % 2];
  }
}

void select_cell(Step& step) {
  const auto first = step.predicate(step.operand(3));
  if (!first) return step.write(step.operand(0).reg, unknown_cell);
  const auto& source = step.operand(*first ? 1 : 2);
  auto result = step.read(source);
  if (source.absolute) result.bits &= 0x7fffffff;
  if (source.negated) result.bits ^= 0x80000000;
  tag_constants(step, result, comparison_behind(step, step.operand(3).reg), !reads_registers({&source, 1}));
  step.write(step.operand(0).reg, result);
}

bool had_a_lower_half(Step& step, std::span<const sass::Operand> sources, Tag tag) {
  return std::ranges::any_of(sources, [&](const auto& source) {
    return source.is(sass::RegisterFile::general) && step.read(source).tags[1] == tag && step.read(source).half(0) != 0;
  });
}

void write_results(Step& step, const std::vector<Bits>& values) {
  const auto& instruction = step.instruction;
  const auto& effect = step.decoded.effect;
  const auto first_register = std::ranges::find_if_not(instruction.operands, &sass::Operand::is_predicate);
  for (const auto& [variable, term] : effect.writes) {
    Cell result{static_cast<std::uint32_t>(values[term].value), {}, values[term].is_exact()};
    if (!result.known && variable < dataflow::first_predicate) step.note_unknown();
    if (variable >= dataflow::first_predicate) {
      if (variable < dataflow::first_uniform_predicate)
        step.lane().compared[(variable - dataflow::first_predicate) % 8].reset();
    } else if (effect.terms[term].op == Op::shuffle && result.known) {
      const auto own = std::exchange(step.lane_number, result.bits % lanes_per_warp);
      result = step.read(step.operand(2));
      step.lane_number = own;
    } else if (first_register != instruction.operands.end()) {
      const bool upper =
          variable != dataflow::variable_of(first_register->reg) && (instruction.has("64") || instruction.has("WIDE"));
      const std::span sources(first_register + 1, instruction.operands.end());
      instruction.is(sass::Kind::permute) ? permute_tags(step, result)
                                          : inherit_tags(step, result, sources, upper ? 1 : 0);
      // A bfloat16 is widened by clearing the half below it.
      if (result.tags[1] != 0 && result.half(0) == 0 && had_a_lower_half(step, sources, result.tags[1]))
        step.event(result.tags[1]).is_short = true;
      const bool is_written_here = !reads_registers(sources);
      const auto chosen_by = !instruction.guard.always() ? comparison_behind(step, instruction.guard.predicate)
                             : is_written_here           ? step.lane().branched_on
                                                         : std::nullopt;
      tag_constants(step, result, chosen_by, is_written_here);
    }
    step.write(variable, result);
  }
}

}  // namespace

void execute_integer(Step& step) {
  if (step.instruction.is(sass::Kind::select) && !step.has("64")) return step.for_each_lane([&] { select_cell(step); });
  // A -G build checks its stack against this limit.
  if (step.instruction.text.ends_with("SR_LMEMHIOFF"))
    return step.for_each_lane([&] { step.write(step.operand(0).reg, {}); });
  const auto& writes = step.decoded.effect.writes;
  if (std::ranges::all_of(writes, [](const auto& write) { return dataflow::is_uniform(write.first); }))
    step.active &= -step.active;
  std::vector<Bits> values;
  step.for_each_lane([&] {
    evaluate_terms(step, values);
    write_results(step, values);
  });
}

}  // namespace warpsight::nan
