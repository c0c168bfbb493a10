#include "debugger/dataflow/solver.hpp"

#include <algorithm>

#include <utility>

#include "debugger/dataflow/aliasing.hpp"

namespace warpsight::dataflow {
namespace {

constexpr int most_sweeps = 40;
constexpr std::size_t most_splits = 12;
constexpr std::size_t most_splitting_work = 100'000;  // Splits times terms.
constexpr int longest_chain = 8;                      // Of loads or divisions that each need the one before.

bool is_boolean(Bits bits) { return bits == Bits::part(0, all_bits - 1); }

}  // namespace

Solver::Solver(const SymbolicExecution& execution, const Program& program, WarpFacts& warp, Observed observed,
               const std::vector<Term>& wanted)
    : execution_(execution),
      program_(program),
      has_exited_(observed == Observed::nothing),
      warp_(warp),
      position_(execution.terms().size()) {
  // An observed register says something about the terms behind it only as far as they can be inverted, so the rest of
  // those are left out. A term that is asked about needs everything behind it.
  enum Need : char { unneeded, observed_only, asked };
  const auto& terms = execution.terms();
  std::vector<Need> needs(terms.size(), unneeded);
  for (Variable variable = 0; observed != Observed::nothing && variable < access_mark; ++variable) {
    if (program.is_paired_carry(variable)) continue;
    observed_.emplace_back(variable, execution.value_of(variable));
    needs[execution.value_of(variable)] = observed_only;
  }
  for (const auto term : wanted) needs[term] = asked;
  for (const auto term : execution.facts()) needs[term] = asked;
  for (const auto& event : execution.memory_events()) {
    needs[event.reached] = asked;
    for (const auto& store : event.stores) needs[store.address] = needs[store.happens] = asked;
  }
  needs[Terms::zero] = asked;
  const auto stands_alone = [&](Term term) { return needs[term] == observed_only && terms[term].op == Op::native; };
  for (Term term = terms.size(); term-- > 0;) {
    if (stands_alone(term)) continue;
    for (const auto operand : terms[term].operands) needs[operand] = std::max(needs[operand], needs[term]);
  }
  for (Term term = 0; term < terms.size(); ++term) {
    if (needs[term] == unneeded) continue;
    auto node = stands_alone(term) ? Node{Op::unknown, {}, ~evaluate(terms[term], {}).known} : terms[term];
    for (auto& operand : node.operands) operand = position_[operand];
    position_[term] = static_cast<Term>(nodes_.size());
    nodes_.push_back(node);
    original_.push_back(term);
  }
}

bool Solver::learn(Solution& solution, std::vector<char>& dirty, Term at, Bits bits) const {
  auto& known = solution.values[at];
  if (known.conflicts_with(bits)) return false;
  if ((bits.known & ~known.known) != 0) {
    known = {known.value | bits.value, known.known | bits.known};
    dirty[at] = 2;
  }
  return true;
}

Bits Solver::input(const Node& node, LaneId lane, Bits operand) {
  std::optional<std::uint32_t> value;
  if (node.op == Op::special) value = warp_.special(lane, static_cast<Special>(node.detail));
  if (node.op == Op::bank && operand.is_exact()) return warp_.constant(node.detail, operand.value);
  return value ? Bits::exactly(*value) : evaluate(node, {});
}

// A term stays dirty through two sweeps, so that its neighbours on both sides see the change.
bool Solver::propagate(Solution& solution, std::vector<char> dirty) {
  const Bits* const values = solution.values.data();
  const char* const changed = dirty.data();
  const auto visit = [&](Term at) {
    const auto& node = nodes_[at];
    const auto [a, b, c] = node.operands;
    if ((changed[at] | changed[a] | changed[b] | changed[c]) == 0) return true;
    const Operands operands{values[a], values[b], values[c]};
    const bool is_input = node.op == Op::special || node.op == Op::bank;
    if (!learn(solution, dirty, at, is_input ? input(node, solution.lane, values[a]) : evaluate(node, operands)))
      return false;
    if ((values[a].known & values[b].known & values[c].known) == all_bits) return true;
    const auto told = invert(node, values[at], operands);
    return learn(solution, dirty, a, told[0]) && learn(solution, dirty, b, told[1]) &&
           learn(solution, dirty, c, told[2]);
  };
  const auto count = static_cast<Term>(nodes_.size());
  bool busy = true;
  for (int sweep = 0; busy && sweep < most_sweeps; ++sweep) {
    for (Term step = 0; step < count; ++step) {
      if (!visit(sweep % 2 == 0 ? step : count - 1 - step)) return false;
    }
    busy = false;
    for (auto& mark : dirty) {
      if (mark != 0) --mark;
      busy |= mark != 0;
    }
  }
  return true;
}

bool Solver::set(Solution& solution, Term at, Bits bits) {
  std::vector<char> dirty(nodes_.size());
  return learn(solution, dirty, at, bits) && propagate(solution, std::move(dirty));
}

bool Solver::assume(Solution& solution, Term term, Bits bits) { return set(solution, position_[term], bits); }

std::optional<Solver::Solution> Solver::solve(LaneId lane) {
  Solution solution{lane, std::vector<Bits>(nodes_.size())};
  std::vector<char> dirty(nodes_.size(), 2);
  for (const auto fact : execution_.facts()) {
    if (!learn(solution, dirty, position_[fact], Bits::exactly(1))) return std::nullopt;
  }
  if (!observe(solution, dirty, false) || !propagate(solution, std::move(dirty))) return std::nullopt;
  return solution;
}

bool Solver::observe(Solution& solution, std::vector<char>& dirty, bool uniform) {
  return std::ranges::all_of(observed_, [&](const auto& entry) {
    const auto value = is_uniform(entry.first) == uniform ? warp_.value_of(solution.lane, entry.first) : std::nullopt;
    return !value || learn(solution, dirty, position_[entry.second], Bits::exactly(*value));
  });
}

void Solver::observe_uniform(Solution& solution) {
  auto tried = solution;
  std::vector<char> dirty(nodes_.size());
  if (observe(tried, dirty, true) && propagate(tried, std::move(dirty))) solution = std::move(tried);
}

// Those behind `term` that aren't yet exact, latest first.
std::vector<Term> Solver::open_terms(const Solution& solution, Term term) const {
  std::vector<Term> open;
  std::vector<char> reached(position_[term] + 1);
  reached.back() = 1;
  for (Term at = position_[term] + 1; at-- > 0;) {
    if (reached[at] == 0 || solution.values[at].is_exact()) continue;
    open.push_back(at);
    const auto& node = nodes_[at];
    const auto condition = solution.values[node.operands[0]];
    if (node.op == Op::select && condition.is_exact()) {
      reached[node.operands[condition.is(1) ? 1 : 2]] = 1;
    } else {
      for (const auto operand : node.operands) reached[operand] = 1;
    }
  }
  return open;
}

bool Solver::split_cases(Solution& solution, Term term) {
  auto splits_left = std::min(most_splits, most_splitting_work / nodes_.size());
  for (const auto at : open_terms(solution, term)) {
    if (splits_left == 0 || value(solution, term).is_exact()) break;
    const auto condition = nodes_[at].op == Op::select ? nodes_[at].operands[0] : at;
    if (!is_boolean(solution.values[condition])) continue;
    --splits_left;
    auto other = solution;
    const bool can_be_set = set(other, condition, Bits::exactly(1));
    const bool can_be_clear = set(solution, condition, Bits::exactly(0));
    if (!can_be_set && !can_be_clear) return false;
    if (!can_be_clear) solution.values = other.values;
    for (std::size_t each = 0; can_be_set && each < nodes_.size(); ++each) {
      solution.values[each] = solution.values[each].common_with(other.values[each]);
    }
  }
  return true;
}

void Solver::complete(Solution& solution, Term term, const Lanes& other_lanes) {
  const auto try_value = [&](Term at, Bits bits) {
    auto tried = solution;
    if (!set(tried, at, bits)) return false;
    solution = std::move(tried);
    return true;
  };
  bool progress = true;
  for (int round = 0; progress && round < longest_chain; ++round) {
    progress = false;
    for (const auto at : open_terms(solution, term)) {
      const auto& node = nodes_[at];
      const auto [a, b, unused] = node.operands;
      const auto estimate = solution.values[a].is_exact() && is_division_estimate(node, nodes_[a])
                                ? estimate_reciprocal(solution.values[a].value)
                                : std::nullopt;
      if (estimate) {
        const std::uint64_t nearest = *estimate;
        progress |= try_value(at, Bits::exactly(nearest)) || try_value(at, Bits::exactly(nearest - 1)) ||
                    try_value(at, Bits::exactly(nearest + 1));
      }
      if (node.op != Op::shuffle || solution.values[b].most() >= lanes_per_warp || !solution.values[b].is_exact())
        continue;
      const auto* const other_lane = other_lanes(static_cast<LaneId>(solution.values[b].value));
      if (other_lane == nullptr || !other_lane->values[a].is_exact()) continue;
      const bool used_memory = other_lane->used_memory;
      if (!try_value(at, other_lane->values[a])) continue;
      solution.used_memory |= used_memory;
      progress = true;
    }
  }
}

// Applies the rule in aliasing.hpp to what the lane did between the load and the stop.
bool Solver::may_have_changed(const Solution& solution, Term at, MemoryLocation location) {
  const auto bytes = LoadKind::unpack(nodes_[at].detail).bytes;
  const auto load = execution_.step_of_load(original_[at]);
  const bool is_private = location.space == MemorySpace::local;
  const auto& aliasing = program_.aliasing(warp_);
  bool synchronized = has_exited_;
  for (const auto& event : execution_.memory_events()) {
    if (event.time <= original_[at] || value(solution, event.reached).is(0)) continue;
    synchronized |= program_.steps()[event.step].effect->synchronizes;
    // Another lane may have made the store with another address, so for shared data only the array counts.
    if (!is_private && aliasing.may_write(event.step, load, location)) return true;
    for (const auto& store : event.stores) {
      if (value(solution, store.happens).is(0)) continue;
      const auto target = value(solution, store.address).exact();
      if (target ? overlap(warp_.resolve(store.space, *target), store.bytes, location, bytes)
                 : is_private && aliasing.may_write(event.step, load, location))
        return true;
    }
  }
  return synchronized && aliasing.others_may_write(load, location);
}

std::optional<std::uint64_t> Solver::loaded_value(const Solution& solution, Term at) {
  const auto kind = LoadKind::unpack(nodes_[at].detail);
  const auto address = solution.values[nodes_[at].operands[0]].exact();
  if (!address) return std::nullopt;
  const auto location = warp_.resolve(kind.space, *address);
  if (kind.is_volatile && location.space != MemorySpace::local) return std::nullopt;
  const auto now = warp_.memory(solution.lane, location, kind.bytes);
  return now && (kind.is_read_only || !may_have_changed(solution, at, location)) ? now : std::nullopt;
}

bool Solver::reread(Solution& solution, Term term, bool through_shuffles) {
  auto tried = solution;
  bool progress = true;
  for (int round = 0; progress && round < longest_chain; ++round) {
    progress = false;
    auto open = open_terms(tried, term);
    // Another lane may want what this one gave to a shuffle, even if this one's own address is known.
    for (Term at = 0; through_shuffles && at < position_[term]; ++at) {
      if (nodes_[at].op != Op::shuffle) continue;
      const auto given = open_terms(tried, original_[nodes_[at].operands[0]]);
      open.insert(open.end(), given.begin(), given.end());
    }
    for (const auto at : open) {
      const auto loaded =
          nodes_[at].op == Op::load && !tried.values[at].is_exact() ? loaded_value(tried, at) : std::nullopt;
      if (!loaded) continue;
      if (!set(tried, at, Bits::exactly(*loaded))) return false;
      progress = tried.used_memory = true;
    }
  }
  solution = std::move(tried);
  return true;
}

std::vector<std::uint64_t> Solver::constants_in(const Solution& solution, Term term) const {
  std::vector<std::uint64_t> found;
  std::vector<char> reached(position_[term] + 1);
  reached.back() = 1;
  for (Term at = position_[term] + 1; at-- > 0;) {
    if (reached[at] == 0) continue;
    const auto& node = nodes_[at];
    const auto first = solution.values[node.operands[0]];
    if (node.op == Op::bank && node.detail == 0 && first.is_exact()) found.push_back(first.value);
    if (node.op == Op::select && first.is_exact()) {
      reached[node.operands[first.is(1) ? 1 : 2]] = 1;
      continue;
    }
    if (node.op < Op::add || node.op == Op::equal || node.op == Op::less || node.op == Op::native) continue;
    if (scales(node, solution.values[node.operands[1]].exact())) continue;
    for (std::size_t which = node.op == Op::select ? 1 : 0; which < 3; ++which) reached[node.operands[which]] = 1;
  }
  return found;
}

}  // namespace warpsight::dataflow
