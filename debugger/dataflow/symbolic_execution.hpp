#pragma once

// Executes routes symbolically: each register becomes a term over the kernel's inputs. The terms are the same for every
// lane, and the Solver finds their values in each.

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "debugger/dataflow/route.hpp"

namespace warpsight::dataflow {

// Which steps set `access_mark`, and which clear it.
struct Marking {
  StepId step = Program::exit;
  std::size_t access = 0;
  std::vector<StepId> cleared_by;  // Sorted.
};

class SymbolicExecution {
 public:
  // A step that stores or synchronizes, and so bears on whether memory still holds what an earlier load got.
  struct MemoryEvent {
    StepId step = 0;
    Term time = 0;     // Loads whose terms come before this ran earlier.
    Term reached = 0;  // Whether the thread came to the step.
    std::vector<Store> stores;
  };

  // Every register starts unknown.
  explicit SymbolicExecution(const Program& program);

  // Goes on to the end of a route, which must not be empty.
  void follow(const Route& route, const Marking& marking = {});
  // The access that the step would make now.
  AccessTerms next_access(StepId step, std::size_t access);
  void require(Term fact) { facts_.push_back(fact); }
  void require_not(Term fact) { require(terms_.negate(fact)); }

  const Terms& terms() const { return terms_; }
  Term value_of(Variable variable) const { return state_[variable]; }
  // Terms that are 1 if the thread came this way.
  const std::vector<Term>& facts() const { return facts_; }
  const std::vector<MemoryEvent>& memory_events() const { return memory_events_; }
  StepId step_of_load(Term load) const { return load_steps_.at(load); }
  // Whether the last route was one straight path with no condition on it.
  bool went_straight() const { return went_straight_; }

 private:
  using State = std::vector<Term>;
  struct Arrival {
    Term condition;
    State state;
  };

  const std::vector<Term>& instantiate(const Effect& effect, const State& state);
  Arrival merge(std::vector<Arrival>& arrivals);
  Term run(StepId step, Arrival& here, const Marking& marking);
  void add_memory_event(StepId step, Term reached);
  void skip_iterations(const RouteNode& node, Arrival& here);
  Term both(Term a, Term b);

  const Program* program_;
  Terms terms_;
  State state_;
  std::vector<Term> facts_;
  std::vector<MemoryEvent> memory_events_;
  std::map<Term, StepId> load_steps_;
  std::map<std::tuple<Op, std::uint64_t, std::uint64_t>, Term> inputs_;  // Special registers and constants.
  std::vector<Term> instance_;
  bool went_straight_ = true;
};

}  // namespace warpsight::dataflow
