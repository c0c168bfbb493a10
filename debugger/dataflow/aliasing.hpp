#pragma once

// Decides whether memory at the stop still holds what a load got earlier. A wrong "yes" would blame an innocent thread.
//
// In a kernel without data races, what a thread has loaded can be overwritten in two ways only:
//   1. its own warp runs a store to the same array;
//   2. the thread passes a barrier or a fence, or exits, and another thread runs such a store after one of its own.
// An array is identified by the pointer that the address is computed from. One pass over the program finds these
// pointers for every load and store, and it costs time in proportion to the program's length.

#include <cstdint>
#include <map>
#include <vector>

#include "debugger/dataflow/program.hpp"
#include "debugger/dataflow/warp_facts.hpp"

namespace warpsight::dataflow {

// The driver hands out no address below 4 GiB, and none is wider than the host's. A whole number of GiB below 1 TiB is
// far more often a size or a stride.
constexpr bool looks_like_a_pointer(Address value) {
  return value > word_bits && value < Address{1} << 48 && (value >= Address{1} << 40 || value % (1 << 30) != 0);
}

class Aliasing {
 public:
  Aliasing(const Program& program, WarpFacts& warp);

  // Whether `step` may store to `location`, which `load` read.
  bool may_write(StepId step, StepId load, MemoryLocation location) const;
  // Whether another thread may store there once this one has synchronized.
  bool others_may_write(StepId load, MemoryLocation location) const;
  // The pointers among the kernel's parameters that an access may be computed from. None if it may come from elsewhere.
  std::vector<Address> bases_of(StepId step, std::size_t access) const;
  // Whether a generic address may be computed from a pointer into that space.
  bool may_point_into(StepId step, std::size_t access, MemorySpace space) const;

 private:
  // One bit for each of `pointers_`, and three more for other origins.
  using Arrays = std::uint64_t;
  struct Value;
  using State = std::vector<Value>;

  Arrays array_of_constant(std::uint32_t bank, std::uint64_t offset, WarpFacts& warp);
  Value compute(const Node& node, const std::vector<Value>& values, const State& state, WarpFacts& warp);
  void run(StepId step, State& state, WarpFacts& warp);
  Arrays widened(Arrays arrays) const;
  Arrays arrays_holding(StepId load, MemoryLocation location) const;

  const Program& program_;
  std::vector<Address> pointers_;
  std::map<StepId, std::vector<Arrays>> accessed_;  // For each access of the step.
  std::map<StepId, Arrays> written_;
  Arrays written_after_synchronizing_ = 0;
  Arrays escaped_ = 0;  // Pointers that are stored to memory, and so may come back from any load.
};

}  // namespace warpsight::dataflow
