#pragma once

// How one lane computed some values: the terms behind them, with what is known of each.
//
// The compiler has many ways to spell base + stride * index. Instead of matching them, a caller changes one input and
// sees how the result moves.

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "debugger/dataflow/symbolic_execution.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight::dataflow {

struct DerivationRequest {
  // Chooses the terms of interest, in an execution that ends just before the instruction's step.
  std::function<std::vector<Term>(SymbolicExecution&, StepId)> roots;
  std::vector<std::pair<LaneId, Bits>> lanes;  // Each with what is already known of the first root.
  std::vector<Address> return_addresses;       // Of the calls that the instruction ran in.
  std::vector<Address> not_passed;             // Instructions that the lanes can't have run before.
  bool use_registers = false;                  // Those at the stop come from this run of the instruction.
};

// A word, or two neighbouring ones, that was read from memory or from a constant bank.
struct Input {
  Term low = 0;
  std::optional<Term> high;
  std::uint32_t bytes = 4;
  Bits value;
  MemorySpace space = MemorySpace::global;
  std::uint32_t bank = 0;
  std::optional<Address> address;
};

struct Change {
  Term term = 0;
  std::uint64_t value = 0;
};
std::vector<Change> changes_for(const Input& input, std::uint64_t value);

struct Derivation {
  LaneId lane{};
  std::vector<Node> nodes;
  std::vector<Bits> values;
  std::vector<Term> roots;
  std::map<Term, Address> load_pcs;

  // The terms that `root` is computed from, in order, back to the loads. Unless `conditions` is set, a choice whose
  // outcome is known counts only for the operand that it chose.
  std::vector<Term> terms_behind(Term root, bool conditions = false) const;
  // Single words. Where `is_pair` accepts two neighbours, they become one input.
  std::vector<Input> inputs_of(Term root, bool conditions,
                               const std::function<bool(Term low, Term high)>& is_pair) const;

  // What `root` would have been. Choices are made again.
  Bits would_be(Term root, std::span<const Change> changes) const;
  std::vector<Bits> values_with(std::span<const Change> changes) const;
  // How far `root` moves when `term` goes from one value to another, with every choice as it was. Empty if that
  // depends on something unknown.
  std::optional<std::uint64_t> difference(Term root, Term term, std::uint64_t from, std::uint64_t to) const;
  // How far `root` moves for each step of `term`, modulo 2^64. Empty unless the steps are even.
  std::optional<std::uint64_t> slope(Term root, Term term) const;
};

}  // namespace warpsight::dataflow
