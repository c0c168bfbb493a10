#pragma once

// Finds the values that the terms of a symbolic execution had in each lane. Known bits flow forwards from parameters
// and special registers, and backwards from the registers that survived, until nothing changes or something
// contradicts.

#include <functional>
#include <optional>
#include <vector>

#include "debugger/dataflow/symbolic_execution.hpp"
#include "debugger/dataflow/warp_facts.hpp"

namespace warpsight::dataflow {

// Whether the stopped lane's registers are those at the end of the execution.
enum class Observed { nothing, registers };

class Solver {
 public:
  struct Solution {
    LaneId lane{};
    std::vector<Bits> values;
    bool used_memory = false;  // Some values were read from memory as it is at the stop.
  };

  // Only `wanted`, the facts and the observed registers can be asked about.
  Solver(const SymbolicExecution& execution, const Program& program, WarpFacts& warp, Observed observed,
         const std::vector<Term>& wanted);

  // Empty if the lane can't have had this execution.
  std::optional<Solution> solve(LaneId lane);
  Bits value(const Solution& solution, Term term) const { return solution.values[position_[term]]; }
  // False if the term can't have had that value. The solution must then be discarded.
  bool assume(Solution& solution, Term term, Bits bits);

  // Also takes the warp's uniform registers to be the lane's, unless that contradicts.
  void observe_uniform(Solution& solution);
  // Tries both ways of the open conditions that `term` depends on. False if neither way is possible.
  bool split_cases(Solution& solution, Term term);
  // Fills in the integer divisions and shuffles that `term` depends on. `other_lanes` may give null.
  using Lanes = std::function<const Solution*(LaneId)>;
  void complete(Solution& solution, Term term, const Lanes& other_lanes);
  // Reads from the snapshot what was loaded on the way to `term`, unless it may have been overwritten since. Returns
  // false,
  // and leaves the solution alone, if what is there now contradicts the registers.
  bool reread(Solution& solution, Term term, bool through_shuffles = false);

  // The offsets in constant bank 0 of the words that `term` is computed from, with no load, comparison or scaling
  // between.
  std::vector<std::uint64_t> constants_in(const Solution& solution, Term term) const;

 private:
  bool propagate(Solution& solution, std::vector<char> dirty);
  bool learn(Solution& solution, std::vector<char>& dirty, Term at, Bits bits) const;
  bool observe(Solution& solution, std::vector<char>& dirty, bool uniform);
  bool set(Solution& solution, Term at, Bits bits);
  Bits input(const Node& node, LaneId lane, Bits operand);
  std::vector<Term> open_terms(const Solution& solution, Term term) const;
  bool may_have_changed(const Solution& solution, Term at, MemoryLocation location);
  std::optional<std::uint64_t> loaded_value(const Solution& solution, Term at);

  const SymbolicExecution& execution_;
  const Program& program_;
  bool has_exited_;
  WarpFacts& warp_;
  // The terms that matter, numbered anew. Members that take a Term named `at` use these numbers.
  std::vector<Node> nodes_;
  std::vector<Term> position_;
  std::vector<Term> original_;
  std::vector<std::pair<Variable, Term>> observed_;
};

}  // namespace warpsight::dataflow
