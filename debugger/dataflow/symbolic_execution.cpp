#include "debugger/dataflow/symbolic_execution.hpp"

#include <algorithm>
#include <utility>

namespace warpsight::dataflow {
namespace {

constexpr Term most_terms = 2'000'000;

}  // namespace

SymbolicExecution::SymbolicExecution(const Program& program) : program_(&program) {
  for (Variable variable = 0; variable < variable_count; ++variable)
    state_.push_back(terms_.unknown(bits_of(variable)));
  state_[access_mark] = Terms::zero;
}

Term SymbolicExecution::both(Term a, Term b) {
  return a == Terms::one ? b : b == Terms::one ? a : terms_.make(Op::bit_and, a, b);
}

const std::vector<Term>& SymbolicExecution::instantiate(const Effect& effect, const State& state) {
  if (terms_.size() > most_terms) throw TooComplex{};
  instance_.assign({Terms::zero, Terms::one});
  for (Term at = 2; at < effect.terms.size(); ++at) {
    auto node = effect.terms[at];
    for (auto& operand : node.operands) operand = instance_[operand];
    const auto& offset = terms_[node.operands[0]];
    if (node.op == Op::variable) {
      instance_.push_back(state[node.detail]);
    } else if (node.op == Op::special || (node.op == Op::bank && offset.op == Op::constant)) {
      // One term for all readings, so that a register which holds one tells them all.
      const auto [input, is_new] = inputs_.try_emplace({node.op, node.detail, offset.detail});
      if (is_new) input->second = terms_.make(node);
      instance_.push_back(input->second);
    } else {
      instance_.push_back(terms_.make(node));
    }
  }
  return instance_;
}

SymbolicExecution::Arrival SymbolicExecution::merge(std::vector<Arrival>& arrivals) {
  auto merged = std::move(arrivals.back());
  for (arrivals.pop_back(); !arrivals.empty(); arrivals.pop_back()) {
    const auto& [condition, state] = arrivals.back();
    for (Variable variable = 0; variable < variable_count; ++variable) {
      auto& value = merged.state[variable];
      if (state[variable] == value) continue;
      // The warp shares its uniform registers, so lanes that went the other way may have changed this one.
      value = terms_.make(Op::select, is_uniform(variable) ? terms_.unknown(1) : condition, state[variable], value);
    }
    merged.condition = terms_.make(Op::bit_or, merged.condition, condition);
  }
  return merged;
}

// The step's effect must be the last that was instantiated.
void SymbolicExecution::add_memory_event(StepId step, Term reached) {
  MemoryEvent event{step, terms_.size(), reached, {}};
  for (const auto& store : program_->steps()[step].effect->stores)
    event.stores.push_back({store.space, store.bytes, instance_[store.address], instance_[store.happens], {}});
  memory_events_.push_back(std::move(event));
}

// Stands for all iterations of a loop but the last: any of its steps may have run, and what they write is unknown.
// Their stores get unknowns of their own, since what the solver learns of the last iteration doesn't hold for the
// others.
void SymbolicExecution::skip_iterations(const RouteNode& node, Arrival& here) {
  const auto forget = [&] {
    for (const auto variable : node.forgotten) here.state[variable] = terms_.unknown(bits_of(variable));
  };
  forget();
  for (const auto step : node.loop) {
    const auto& effect = *program_->steps()[step].effect;
    if (effect.stores.empty() && !effect.synchronizes) continue;
    instantiate(effect, here.state);
    add_memory_event(step, here.condition);
  }
  forget();
}

// Gives the condition on which the step branches.
Term SymbolicExecution::run(StepId step, Arrival& here, const Marking& marking) {
  const auto& effect = *program_->steps()[step].effect;
  const auto& instance = instantiate(effect, here.state);
  for (const auto& [variable, term] : effect.writes) here.state[variable] = instance[term];
  for (Term term = 0; !effect.accesses.empty() && term < effect.terms.size(); ++term) {
    if (effect.terms[term].op == Op::load) load_steps_.emplace(instance[term], step);
  }
  if (!effect.stores.empty() || effect.synchronizes) add_memory_event(step, here.condition);
  if (std::ranges::binary_search(marking.cleared_by, step)) here.state[access_mark] = Terms::zero;
  if (step == marking.step && marking.access < effect.accesses.size()) {
    here.state[access_mark] = instance[effect.accesses[marking.access].happens];
  }
  return instance[effect.taken];
}

void SymbolicExecution::follow(const Route& route, const Marking& marking) {
  std::vector<std::vector<Arrival>> arrivals(route.size());
  arrivals[0].push_back({Terms::one, std::move(state_)});
  went_straight_ = true;
  std::size_t furthest = 0;
  for (std::size_t at = 0; at < route.size(); ++at) {
    const auto& node = route[at];
    auto here = merge(arrivals[at]);
    // No edge passes over this node, so every path comes through it.
    if (furthest == at && here.condition != Terms::one) {
      require(std::exchange(here.condition, Terms::one));
      went_straight_ = false;
    }
    skip_iterations(node, here);
    if (std::ranges::any_of(node.loop, [&](StepId step) { return step == marking.step; })) {
      here.state[access_mark] = terms_.unknown(1);
    } else if (std::ranges::any_of(node.loop,
                                   [&](StepId step) { return std::ranges::binary_search(marking.cleared_by, step); })) {
      here.state[access_mark] = both(here.state[access_mark], terms_.unknown(1));
    }
    const auto taken = node.step ? run(*node.step, here, marking) : Terms::one;
    if (node.edges.empty()) state_ = std::move(here.state);

    auto unchosen = here.condition;
    for (const auto& edge : node.edges) {
      const bool is_last = &edge == &node.edges.back();
      auto condition = unchosen;
      if (edge.when == Edge::When::taken) condition = both(here.condition, taken);
      if (edge.when == Edge::When::not_taken) condition = both(here.condition, terms_.negate(taken));
      if (edge.when == Edge::When::sometimes && !is_last) {
        const auto choice = terms_.unknown(1);
        condition = both(unchosen, choice);
        unchosen = both(unchosen, terms_.negate(choice));
      }
      arrivals[edge.to].push_back({condition, is_last ? State() : here.state});
      if (is_last) arrivals[edge.to].back().state.swap(here.state);
      furthest = std::max<std::size_t>(furthest, edge.to);
    }
  }
}

AccessTerms SymbolicExecution::next_access(StepId step, std::size_t access) {
  const auto& effect = *program_->steps()[step].effect;
  const auto& instance = instantiate(effect, state_);
  return {instance[effect.accesses.at(access).address], instance[effect.accesses.at(access).happens]};
}

}  // namespace warpsight::dataflow
