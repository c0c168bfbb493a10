#include "debugger/dataflow/program.hpp"

#include <algorithm>

namespace warpsight::dataflow {
namespace {

constexpr std::size_t most_steps = 100'000;

// The driver's own functions, such as vprintf, are in no cubin and call nothing of the program's.
bool calls_the_driver(const sass::Instruction& call) {
  const auto* const target = call.target();
  return target != nullptr && (target->text == "vprintf" || target->text == "__assertfail" ||
                               target->text == "malloc" || target->text == "free");
}

}  // namespace

Program::Program(const std::shared_ptr<const sass::Function>& root, const Callees& callees) {
  steps_.push_back({.effect = keep({})});
  add_function(root, {}, exit, callees);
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
    const bool leaves = instruction.opcode == "EXIT" || instruction.opcode == "RET";
    const bool jumps = leaves || !instruction.targets.empty();
    if (leaves) step.edges.push_back({instruction.opcode == "RET" ? after : exit, Edge::When::taken});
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
