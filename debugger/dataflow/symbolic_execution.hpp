#pragma once

// What a thread has done on its way along routes, as terms that are the same for every lane.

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
  struct PastStore {
    Store store;
    Term time;  // Loads whose terms come before this ran earlier.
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
  const std::vector<PastStore>& stores() const { return stores_; }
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
  Term both(Term a, Term b);

  const Program* program_;
  Terms terms_;
  State state_;
  std::vector<Term> facts_;
  std::vector<PastStore> stores_;
  std::map<std::tuple<Op, std::uint64_t, std::uint64_t>, Term> inputs_;  // Special registers and constants.
  std::vector<Term> instance_;
  bool went_straight_ = true;
};

}  // namespace warpsight::dataflow
