#include "debugger/dataflow/derivation.hpp"

#include <algorithm>
#include <iterator>

#include "debugger/dataflow/access_tracer.hpp"
#include "debugger/dataflow/solver.hpp"

namespace warpsight::dataflow {
namespace {

// Each costs a live process a round trip, for each lane.
constexpr std::size_t most_reread_loads = 16;

bool is_computed(const Node& node) { return node.op >= Op::add; }

// In order, with the terms of their loads' addresses.
std::vector<Term> all_terms_behind(const Terms& terms, const std::vector<Term>& roots) {
  std::vector<char> reached(terms.size());
  reached[Terms::zero] = 1;
  for (const auto root : roots) reached[root] = 1;
  std::vector<Term> found;
  for (Term term = terms.size(); term-- > 0;) {
    if (reached[term] == 0) continue;
    found.push_back(term);
    for (const auto operand : terms[term].operands) reached[operand] = 1;
  }
  std::ranges::reverse(found);
  return found;
}

// The lanes' derivations in one execution.
class Extraction {
 public:
  Extraction(const SymbolicExecution& execution, const Program& program, WarpFacts& warp, Observed observed,
             const std::vector<Term>& roots)
      : solver_(execution, program, warp, observed, roots),
        roots_(roots),
        terms_(all_terms_behind(execution.terms(), roots)) {
    const auto position = [&](Term term) {
      return static_cast<Term>(std::ranges::lower_bound(terms_, term) - terms_.begin());
    };
    for (const auto term : terms_) {
      auto& node = blank_.nodes.emplace_back(execution.terms()[term]);
      for (auto& operand : node.operands) operand = position(operand);
      if (node.op == Op::load)
        blank_.load_pcs[position(term)] = program.steps()[execution.step_of_load(term)].instruction->address;
    }
    for (const auto root : roots) blank_.roots.push_back(position(root));
  }

  std::optional<Derivation> derive(LaneId lane, Bits first_root, bool owns_uniform_registers) {
    auto solution = solver_.solve(lane);
    if (!solution) return std::nullopt;
    if (owns_uniform_registers) solver_.observe_uniform(*solution);
    complete(*solution, roots_[0]);
    if (!solver_.assume(*solution, roots_[0], first_root)) return std::nullopt;
    auto derivation = read(*solution);
    std::size_t loads = 0;
    const auto behind = derivation.terms_behind(derivation.roots[0], true);
    for (auto term = behind.rbegin(); term != behind.rend(); ++term) {
      if (derivation.nodes[*term].op != Op::load || ++loads > most_reread_loads) continue;
      const auto address = terms_[derivation.nodes[*term].operands[0]];
      complete(*solution, address);
      solver_.reread(*solution, address);
      solver_.reread(*solution, terms_[*term]);
    }
    return read(*solution);
  }

 private:
  void complete(Solver::Solution& solution, Term term) {
    solver_.complete(solution, term, [](LaneId) { return nullptr; });
  }

  Derivation read(const Solver::Solution& solution) const {
    auto derivation = blank_;
    derivation.lane = solution.lane;
    for (const auto term : terms_) derivation.values.push_back(solver_.value(solution, term));
    return derivation;
  }

  Solver solver_;
  std::vector<Term> roots_;
  std::vector<Term> terms_;
  Derivation blank_;
};

// With a `filling`, unknown bits are taken from it and choices stay as they were.
std::vector<Bits> recompute(const Derivation& derivation, Term root, std::span<const Change> changes,
                            std::optional<std::uint64_t> filling) {
  std::vector<Bits> values(derivation.values.begin(), derivation.values.begin() + root + 1);
  std::vector<char> changed(root + 1);
  Term first = root;
  for (const auto& [term, value] : changes) {
    if (term > root) continue;
    values[term] = Bits::exactly(value);
    changed[term] = 1;
    first = std::min(first, term);
  }
  const auto value_of = [&](Term term) {
    const auto bits = values[term];
    return filling ? Bits::exactly(bits.value | (*filling & ~bits.known)) : bits;
  };
  for (Term at = first; at <= root; ++at) {
    const auto& node = derivation.nodes[at];
    const auto [a, b, c] = node.operands;
    if (changed[at] != 0 || (changed[a] | changed[b] | changed[c]) == 0 || (filling && !is_computed(node))) continue;
    const bool keeps_choice = filling && node.op == Op::select && derivation.values[a].is_exact();
    values[at] = evaluate(node, {keeps_choice ? derivation.values[a] : value_of(a), value_of(b), value_of(c)});
    changed[at] = 1;
  }
  values[root] = value_of(root);
  return values;
}

// Whether `high` is the word after `low` in one load, or in one bank.
bool follows(const Derivation& derivation, Term low, Term high) {
  const auto& first = derivation.nodes[low];
  const auto& second = derivation.nodes[high];
  if (first.op != second.op || first.detail != second.detail) return false;
  const auto displacement = [&](Term address) {
    const auto& node = derivation.nodes[address];
    const auto& addend = derivation.nodes[node.operands[1]];
    return node.op == Op::add && addend.op == Op::constant ? std::pair(node.operands[0], addend.detail)
                                                           : std::pair(address, std::uint64_t{0});
  };
  if (const auto start = derivation.values[first.operands[0]].exact())
    return *start % 8 == 0 && derivation.values[second.operands[0]].is(*start + 4);
  const auto [base, offset] = displacement(second.operands[0]);
  return (base == first.operands[0] && offset == 4) || displacement(first.operands[0]) == std::pair(base, offset - 4);
}

// The start of the loop round `pc`. A loop of one block is only the compiler's way to let lanes take turns.
std::optional<StepId> loop_start(const Program& program, const sass::Function& function, StepId step, Address pc) {
  const auto* loop = function.flow.loop_of(*function.index_of(pc));
  if (loop != nullptr && loop->blocks.size() == 1)
    loop = loop->parent ? &function.flow.loops()[*loop->parent] : nullptr;
  if (loop == nullptr) return std::nullopt;
  return program.step_at(function.instructions[function.flow.blocks()[loop->header].begin].address,
                         program.return_addresses(step));
}

// The paths from the latest run of `step` to the stop. In general they go round the loop any number of times, and lose
// whatever it changes. But lanes that run the step in every turn, as a block's one producer does, can't have done that.
std::vector<Route> routes_since(const SymbolicExecution& before, const Program& program, WarpFacts& warp,
                                const DerivationRequest& request, StepId step, StepId stop,
                                std::optional<StepId> start) {
  const auto any_way = find_route(program, {step, stop, {step}});
  if (any_way.empty()) return {};
  const auto to_start = start && start != step && start != stop ? find_route(program, {step, *start, {step}}) : Route();
  const auto whole_turn = to_start.empty() ? Route() : find_route(program, {start, *start, {step}});
  if (whole_turn.empty()) return {any_way};
  auto skipping = before;
  skipping.follow(to_start);
  skipping.follow(whole_turn);
  Solver solver(skipping, program, warp, Observed::nothing, {});
  if (std::ranges::any_of(request.lanes, [&](const auto& lane) { return solver.solve(lane.first).has_value(); }))
    return {any_way};
  const std::vector avoided{std::min(step, *start), std::max(step, *start)};
  if (auto direct = find_route(program, {step, stop, avoided}); !direct.empty()) return {direct};
  const auto next_turn = find_route(program, {start, stop, avoided});
  return next_turn.empty() ? std::vector<Route>{any_way}
                           : std::vector<Route>{find_route(program, {step, *start, avoided}), next_turn};
}

}  // namespace

std::vector<Change> changes_for(const Input& input, std::uint64_t value) {
  std::vector<Change> changes{{input.low, value & word_bits}};
  if (input.high) changes.push_back({*input.high, value >> 32});
  return changes;
}

std::vector<Term> Derivation::terms_behind(Term root, bool conditions) const {
  std::vector<char> reached(root + 1);
  reached.back() = 1;
  std::vector<Term> found;
  for (Term term = root + 1; term-- > 0;) {
    if (reached[term] == 0) continue;
    found.push_back(term);
    const auto& node = nodes[term];
    if (const auto choice = values[node.operands[0]]; !conditions && node.op == Op::select && choice.is_exact()) {
      reached[node.operands[choice.is(1) ? 1 : 2]] = 1;
    } else if (is_computed(node)) {
      for (const auto operand : node.operands) reached[operand] = 1;
    }
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<Input> Derivation::inputs_of(Term root, bool conditions,
                                         const std::function<bool(Term, Term)>& is_pair) const {
  auto words = terms_behind(root, conditions);
  std::erase_if(words, [&](Term term) { return nodes[term].op != Op::load && nodes[term].op != Op::bank; });
  std::vector<Input> inputs;
  std::vector<Term> upper_words;
  for (const auto term : words) {
    const auto& node = nodes[term];
    Input input{.low = term, .value = values[term], .address = values[node.operands[0]].exact()};
    if (node.op == Op::load) {
      const auto kind = LoadKind::unpack(node.detail);
      input.space = kind.space;
      input.bytes = std::min<std::uint32_t>(kind.bytes, 4);
    } else {
      input.space = MemorySpace::constant;
      input.bank = static_cast<std::uint32_t>(node.detail);
    }
    const auto high =
        std::ranges::find_if(words, [&](Term it) { return follows(*this, term, it) && is_pair(term, it); });
    if (high != words.end()) {
      input.high = *high;
      input.bytes = 8;
      input.value = {input.value.value | values[*high].value << 32,
                     (input.value.known & word_bits) | values[*high].known << 32};
      upper_words.push_back(*high);
    }
    const auto used = low_bits(std::uint64_t{8} * input.bytes);
    input.value = {input.value.value & used, input.value.known | ~used};
    inputs.push_back(input);
  }
  std::erase_if(inputs, [&](const Input& input) { return std::ranges::count(upper_words, input.low) != 0; });
  return inputs;
}

Bits Derivation::would_be(Term root, std::span<const Change> changes) const {
  return recompute(*this, root, changes, std::nullopt)[root];
}

std::vector<Bits> Derivation::values_with(std::span<const Change> changes) const {
  return recompute(*this, static_cast<Term>(nodes.size() - 1), changes, std::nullopt);
}

std::optional<std::uint64_t> Derivation::difference(Term root, Term term, std::uint64_t from, std::uint64_t to) const {
  const auto with_filling = [&](std::uint64_t filling) {
    const Change before{term, from & word_bits};
    const Change after{term, to & word_bits};
    return recompute(*this, root, {&after, 1}, filling)[root].value -
           recompute(*this, root, {&before, 1}, filling)[root].value;
  };
  const auto found = with_filling(0);
  return found == with_filling(0x135) ? std::optional(found) : std::nullopt;
}

// Two places are enough, but one of three may be where a sum wraps.
std::optional<std::uint64_t> Derivation::slope(Term root, Term term) const {
  const auto step_at = [&](std::uint64_t value) { return difference(root, term, value, value + 1); };
  const auto first = step_at(2);
  const auto second = step_at(7);
  if (first == second) return first;
  const auto third = step_at(63);
  return third == first || third == second ? third : std::nullopt;
}

std::vector<Derivation> AccessTracer::derive(const DerivationRequest& request) {
  std::vector<Derivation> found;
  auto step = whole_ ? whole_->step_at(pc_, request.return_addresses) : std::nullopt;
  if (!step && whole_ && whole_->steps_at(pc_).size() == 1 && !whole_->has_hidden_calls())
    step = whole_->steps_at(pc_)[0];
  const auto& program = step ? *whole_ : local_program();
  if (!step) step = program.step_at(pc_, {});
  if (!step || !program.has_all_branches()) return found;
  try {
    RouteRequest way{.until = *step};
    for (const auto pc : request.not_passed) std::ranges::copy(program.steps_at(pc), std::back_inserter(way.avoided));
    std::ranges::sort(way.avoided);
    const auto before = find_route(program, way);
    if (before.empty()) return found;
    SymbolicExecution execution(program);
    execution.follow(before);
    const auto roots = request.roots(execution, *step);
    if (roots.empty() || request.lanes.empty()) return found;

    const auto stop = place_of(request.lanes[0].first);
    const bool has_stop = request.use_registers && stop.program == &program && stop.step != Program::exit;
    const auto since = has_stop ? routes_since(execution, program, warp_, request, *step, stop.step,
                                               loop_start(program, *function_, *step, pc_))
                                : std::vector<Route>();
    auto to_the_stop = execution;
    std::optional<Extraction> with_registers;
    if (!since.empty()) {
      for (const auto& route : since) to_the_stop.follow(route);
      with_registers.emplace(to_the_stop, program, warp_, Observed::registers, roots);
    }
    Extraction without_registers(execution, program, warp_, Observed::nothing, roots);
    const auto is_at_stop = [&](LaneId lane) { return place_of(lane) == stop; };
    const bool is_converged = std::ranges::all_of(warp_.warp().valid.lanes(), is_at_stop);
    for (const auto& [lane, known] : request.lanes) {
      // Lanes that went another way may have changed the uniform registers, but not while this one was active.
      const bool owns_uniform =
          is_converged || (since.size() == 1 && to_the_stop.went_straight() && warp_.warp().active.has(lane));
      auto derived =
          with_registers && is_at_stop(lane) ? with_registers->derive(lane, known, owns_uniform) : std::nullopt;
      if (!derived) derived = without_registers.derive(lane, known, false);
      if (derived) found.push_back(std::move(*derived));
    }
  } catch (const TooComplex&) {
    found.clear();
  }
  return found;
}

}  // namespace warpsight::dataflow
