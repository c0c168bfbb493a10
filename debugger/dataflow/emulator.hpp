#pragma once

// Runs one thread's instructions on values of which some bits may be unknown. It knows nothing of control flow or of
// snapshots: the caller chooses each instruction, and an Environment answers for the world outside the thread.
// The replay of a fault, the look-ahead of a hang and the tests against recorded results all use it.
//
// Its rules for memory:
//   - A load gets what the thread itself last stored there. Where the thread has stored nothing, it asks the
//   Environment.
//   - A volatile load from memory that other threads can reach is unknown.
//   - What the thread stored in such memory becomes unknown at a barrier, a fence or its next store to that space,
//   since
//     other threads may then have replaced it.
//   - After a store to an unknown address that may be local, all local memory is unknown.

#include <map>
#include <optional>
#include <vector>

#include "debugger/dataflow/effect.hpp"
#include "debugger/dataflow/warp_facts.hpp"

namespace warpsight::dataflow {

// By default nothing is known.
class Environment {
 public:
  virtual ~Environment() = default;

  // A register or a predicate before the first instruction.
  virtual std::optional<std::uint32_t> initial_value(Variable /*variable*/) { return std::nullopt; }
  virtual std::optional<std::uint32_t> special(Special /*which*/) { return std::nullopt; }
  virtual Bits constant(std::uint32_t /*bank*/, std::uint64_t /*offset*/) { return Bits::part(0, ~word_bits); }
  virtual MemoryLocation resolve(MemorySpace space, Address address) { return {space, address}; }
  virtual std::optional<std::uint64_t> read(MemoryLocation /*location*/, LoadKind /*kind*/) { return std::nullopt; }
  virtual void wrote(MemoryLocation /*location*/, std::uint32_t /*bytes*/) {}
};

// Answers with what stays the same while a lane of a stopped warp runs.
class LaneEnvironment : public Environment {
 public:
  LaneEnvironment(WarpFacts& warp, LaneId lane) : warp_(warp), lane_(lane) {}

  std::optional<std::uint32_t> special(Special which) override { return warp_.special(lane_, which); }
  Bits constant(std::uint32_t bank, std::uint64_t offset) override { return warp_.constant(bank, offset); }
  MemoryLocation resolve(MemorySpace space, Address address) override { return warp_.resolve(space, address); }

 protected:
  WarpFacts& warp_;
  LaneId lane_;
};

struct EmulatedValue {
  Bits bits;
  bool from_memory = false;    // It depends on what the Environment read.
  bool from_estimate = false;  // It is part of an integer division, whose steps may differ from the hardware's.
  Node maker{Op::unknown};     // The operation that gave it.
};

// A copy carries on independently, with the same Environment.
class Emulator {
 public:
  struct Access {
    EmulatedValue address;
    Bits happens;
  };

  explicit Emulator(Environment& environment);

  // Returns whether the instruction branches, if it is a branch.
  Bits step(const Effect& effect);
  // The access that the instruction would make now. `position` is in accesses_of.
  Access next_access(const Effect& effect, std::size_t position);

  const EmulatedValue& value_of(Variable variable) const { return registers_[variable]; }
  // Of an immediate or a register.
  std::optional<std::uint32_t> value_of(const sass::Operand& operand) const;
  void forget(sass::Register reg);

 private:
  void compute_all(const Terms& terms);
  EmulatedValue compute(const Node& node);
  EmulatedValue load(LoadKind kind, const EmulatedValue& address);
  void store(const Store& store);
  void expire(MemorySpace space);

  Environment* environment_;
  std::vector<EmulatedValue> registers_;
  std::vector<EmulatedValue> values_;  // Of the current instruction's terms.

  // A word is current if it was stored in its space's present epoch, so one increment makes a whole space unknown.
  struct StoredWord {
    EmulatedValue value;
    std::uint64_t epoch = 0;
  };
  std::map<std::pair<MemorySpace, Address>, StoredWord> stored_;  // By the address divided by 4.
  std::map<MemorySpace, std::uint64_t> epochs_;
};

}  // namespace warpsight::dataflow
