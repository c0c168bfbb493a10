#pragma once

// What one instruction does to one thread, as terms over the registers before it. An instruction that we don't
// understand in full, including each of its modifiers, is taken to write unknown values.

#include <optional>
#include <vector>

#include "debugger/dataflow/terms.hpp"
#include "debugger/sass/access.hpp"

namespace warpsight::dataflow {

// A register or a predicate, or one of the analysis's own.
using Variable = std::uint32_t;
constexpr Variable first_uniform = 256;
constexpr Variable first_predicate = first_uniform + 128;
constexpr Variable first_uniform_predicate = first_predicate + 8;
constexpr Variable access_mark = first_uniform_predicate + 8;  // Whether the thread has made the access in question.
constexpr Variable first_saved = access_mark + 1;              // A caller's registers, during a call.
constexpr std::size_t saved_per_call = 16;
constexpr std::size_t deepest_call = 10;
constexpr Variable variable_count = first_saved + saved_per_call * deepest_call;

// Empty for RZ, URZ, PT and UPT.
std::optional<Variable> variable_of(sass::Register reg);
bool is_uniform(Variable variable);
std::uint64_t bits_of(Variable variable);

struct LoadKind {
  MemorySpace space = MemorySpace::global;
  std::uint8_t bytes = 4;
  bool is_volatile = false;
  bool is_read_only = false;  // The compiler knows that nothing writes this memory while the kernel runs.

  std::uint64_t packed() const;
  static LoadKind unpack(std::uint64_t detail);
};

struct Store {
  MemorySpace space = MemorySpace::global;
  std::uint32_t bytes = 0;
  Term address = 0;
  Term happens = Terms::one;
  std::vector<Term> words;  // Empty if the data isn't known, as for an atomic.
};

struct AccessTerms {
  Term address = 0;
  Term happens = Terms::one;
};

struct Effect {
  Terms terms;
  std::vector<std::pair<Variable, Term>> writes;  // All at once.
  std::vector<Store> stores;
  std::vector<AccessTerms> accesses;  // As accesses_of lists them.
  Term taken = Terms::one;            // Of a branch, a call, a return or an exit.
  // Whether other threads may take it as a signal to overwrite what this thread has read: a barrier or a fence.
  bool synchronizes = false;
  // Predicates of which only the sum is understood, so that their values must not be compared with real ones.
  std::vector<Variable> paired_carries;
};

Effect effect_of(const sass::Instruction& instruction);

// vprintf and the like are in no cubin, and neither call nor write anything of the program's.
bool calls_the_driver(const sass::Instruction& call);
// A call whose callee is not followed.
Effect effect_of_opaque_call(const sass::Instruction& call);
// A callee that keeps to the ABI leaves some registers as they were. These two put them aside, and back.
Effect effect_of_entering(const sass::Instruction& call, std::size_t depth);
Effect effect_of_returning(const sass::Instruction& call, std::size_t depth);

}  // namespace warpsight::dataflow
