#pragma once

// A function with its callees copied in at each call, so that a path through calls is a path in one graph.

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "debugger/dataflow/effect.hpp"
#include "debugger/sass/function.hpp"

namespace warpsight::dataflow {

class Aliasing;
class WarpFacts;

using StepId = std::uint32_t;

struct Edge {
  enum class When : std::uint8_t { always, taken, not_taken, sometimes };

  StepId to = 0;
  When when = When::always;
};

struct Step {
  const sass::Instruction* instruction = nullptr;  // Null for the step that comes back from a call.
  const Effect* effect = nullptr;
  std::uint32_t context = 0;
  std::vector<Edge> edges;
};

class Program {
 public:
  static constexpr StepId exit = 0;  // Where EXIT leads, and the root's RET.
  static constexpr StepId entry = 1;

  // Gives the function that a call leads to, or null if that call isn't to be followed.
  using Callees = std::function<std::shared_ptr<const sass::Function>(const sass::Instruction& call)>;

  Program(const std::shared_ptr<const sass::Function>& root, const Callees& callees);
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const std::vector<Step>& steps() const { return steps_; }
  // One for each chain of calls that leads there.
  std::vector<StepId> steps_at(Address pc) const;
  std::optional<StepId> step_at(Address pc, std::span<const Address> return_addresses) const;
  // Innermost first.
  const std::vector<Address>& return_addresses(StepId step) const { return contexts_[steps_[step].context]; }

  bool starts_at_kernel() const { return functions_.front()->symbol.is_kernel; }
  // False if some branch has unknown targets. Nothing can then be concluded from the graph.
  bool has_all_branches() const { return has_all_branches_; }
  // Whether code of the program's own may run unseen, through a call that was not followed.
  bool has_hidden_calls() const { return has_hidden_calls_; }
  bool is_paired_carry(Variable variable) const { return paired_carries_[variable]; }

  // Worked out at the first call. A Program serves one warp.
  const Aliasing& aliasing(WarpFacts& warp) const;
  // Marks the steps that can run after any of these, or before any of them.
  std::vector<char> steps_after(std::vector<StepId> starts) const;
  std::vector<char> steps_before(StepId end) const;

 private:
  StepId add_function(const std::shared_ptr<const sass::Function>& function, const std::vector<Address>& context,
                      StepId after, const Callees& callees);
  void add_call(StepId step, const Callees& callees);
  const Effect* keep(Effect effect);

  std::vector<Step> steps_;
  std::vector<std::vector<Address>> contexts_;
  std::vector<std::shared_ptr<const sass::Function>> functions_;
  std::vector<Address> open_functions_;
  std::map<std::string_view, const Effect*> effects_by_text_;
  std::vector<std::unique_ptr<const Effect>> effects_;
  std::vector<bool> paired_carries_ = std::vector<bool>(variable_count);
  mutable std::unique_ptr<const Aliasing> aliasing_;
  bool has_all_branches_ = true;
  bool has_hidden_calls_ = false;
};

}  // namespace warpsight::dataflow
