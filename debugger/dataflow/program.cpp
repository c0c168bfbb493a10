#include "debugger/dataflow/program.hpp"

#include <algorithm>
#include <utility>

#include "debugger/dataflow/aliasing.hpp"

namespace warpsight::dataflow {
namespace {

constexpr std::size_t most_steps = 100'000;

// A start counts as reached only if some edge leads back to it.
template <class Neighbours>
std::vector<char> reached_from(std::vector<StepId> pending, std::size_t count, Neighbours for_each_neighbour) {
  std::vector<char> reached(count);
  while (!pending.empty()) {
    const auto step = pending.back();
    pending.pop_back();
    for_each_neighbour(step, [&](StepId next) {
      if (std::exchange(reached[next], 1) == 0) pending.push_back(next);
    });
  }
  return reached;
}

}  // namespace

Program::Program(const std::shared_ptr<const sass::Function>& root, const Callees& callees) {
  steps_.push_back({.effect = keep({})});
  add_function(root, {}, exit, callees);
}

Program::~Program() = default;

const Aliasing& Program::aliasing(WarpFacts& warp) const {
  if (!aliasing_) aliasing_ = std::make_unique<Aliasing>(*this, warp);
  return *aliasing_;
}

std::vector<char> Program::steps_after(std::vector<StepId> starts) const {
  return reached_from(std::move(starts), steps_.size(), [&](StepId step, auto visit) {
    for (const auto& edge : steps_[step].edges) visit(edge.to);
  });
}

std::vector<char> Program::steps_before(StepId end) const {
  std::vector<std::vector<StepId>> predecessors(steps_.size());
  for (StepId step = 0; step < steps_.size(); ++step) {
    for (const auto& edge : steps_[step].edges) predecessors[edge.to].push_back(step);
  }
  return reached_from({end}, steps_.size(),
                      [&](StepId step, auto visit) { std::ranges::for_each(predecessors[step], visit); });
}

const Effect* Program::keep(Effect effect) {
  for (const auto variable : effect.paired_carries) paired_carries_[variable] = true;
  return effects_.emplace_back(std::make_unique<Effect>(std::move(effect))).get();
}

StepId Program::add_function(const std::shared_ptr<const sass::Function>& function, const std::vector<Address>& context,
                             StepId after, const Callees& callees) {
  const auto first = static_cast<StepId>(steps_.size());
  functions_.push_back(function);
  contexts_.push_back(context);
  has_all_branches_ &= function->flow.complete();
  for (std::size_t index = 0; index < function->instructions.size(); ++index) {
    const auto& instruction = function->instructions[index];
    auto& effect = effects_by_text_[instruction.text];
    if (effect == nullptr) effect = keep(effect_of(instruction));
    Step step{&instruction, effect, static_cast<std::uint32_t>(contexts_.size() - 1), {}};
    const bool leaves = instruction.is(sass::Kind::exit, sass::Kind::return_from_call);
    const bool jumps = leaves || !instruction.targets.empty();
    if (leaves) step.edges.push_back({instruction.is(sass::Kind::exit) ? exit : after, Edge::When::taken});
    for (const auto target : instruction.targets) {
      const auto to = function->index_of(target);
      has_all_branches_ &= to.has_value();
      const auto when = instruction.targets.size() == 1 ? Edge::When::taken : Edge::When::sometimes;
      if (to) step.edges.push_back({static_cast<StepId>(first + *to), when});
    }
    if (index + 1 < function->instructions.size() && (!jumps || effect->taken != Terms::one)) {
      const auto when = !jumps                           ? Edge::When::always
                        : instruction.targets.size() > 1 ? Edge::When::sometimes
                                                         : Edge::When::not_taken;
      step.edges.push_back({static_cast<StepId>(first + index + 1), when});
    }
    steps_.push_back(std::move(step));
  }

  open_functions_.push_back(function->symbol.address);
  for (std::size_t index = 0; index < function->instructions.size(); ++index) {
    if (function->instructions[index].is_call()) add_call(first + index, callees);
  }
  open_functions_.pop_back();
  return first;
}

void Program::add_call(StepId step, const Callees& callees) {
  const auto& call = *steps_[step].instruction;
  auto context = return_addresses(step);
  const auto depth = context.size();
  const auto callee = depth < deepest_call && steps_.size() < most_steps ? callees(call) : nullptr;
  if (!callee || callee->instructions.empty() || std::ranges::count(open_functions_, callee->symbol.address) != 0) {
    has_hidden_calls_ |= !calls_the_driver(call);
    steps_[step].effect = keep(effect_of_opaque_call(call));
    return;
  }
  const auto after = static_cast<StepId>(steps_.size());
  steps_.push_back({nullptr, keep(effect_of_returning(call, depth)), steps_[step].context, steps_[step].edges});
  context.insert(context.begin(), call.address + sass::instruction_size);
  const auto first = add_function(callee, context, after, callees);
  auto& caller = steps_[step];
  caller.effect = keep(effect_of_entering(call, depth));
  if (caller.effect->taken == Terms::one) caller.edges.clear();
  for (auto& edge : caller.edges) edge.when = Edge::When::not_taken;
  caller.edges.push_back({first, Edge::When::taken});
}

std::vector<StepId> Program::steps_at(Address pc) const {
  std::vector<StepId> found;
  for (StepId step = entry; step < steps_.size(); ++step) {
    if (steps_[step].instruction != nullptr && steps_[step].instruction->address == pc) found.push_back(step);
  }
  return found;
}

std::optional<StepId> Program::step_at(Address pc, std::span<const Address> callers) const {
  for (const auto step : steps_at(pc)) {
    if (std::ranges::equal(return_addresses(step), callers)) return step;
  }
  return std::nullopt;
}

}  // namespace warpsight::dataflow
