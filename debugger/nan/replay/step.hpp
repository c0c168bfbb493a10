#pragma once

// One instruction, as some lanes of one warp execute it. Only this folder includes it.

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "debugger/nan/replay/state.hpp"

namespace warpsight::nan {

// Whether 16 bits could be those that hold the exponent of an infinity or a NaN, of any type.
constexpr bool looks_special(std::uint32_t half) { return (half & 0x7fff) >= 0x7c00; }

class Step {
 public:
  using Operand = sass::Operand;

  Step(Cluster& whole, Block& its_block, ReplayWarp& its_warp, CodePlace at, Decoded& what);

  Cluster& cluster;
  Block& block;
  ReplayWarp& warp;
  const CodePlace place;
  const sass::Instruction& instruction;
  Decoded& decoded;
  std::uint32_t active = 0;       // The lanes whose guard holds.
  std::uint32_t lane_number = 0;  // The one that the reads and writes below are for.

  Lane& lane() const { return warp.lanes[lane_number]; }
  bool has(std::string_view modifier) const { return instruction.has(modifier); }
  const Operand& operand(std::size_t position) const;
  template <class Work>
  void for_each_lane(const Work& work) {
    for (lane_number = 0; lane_number < lanes_per_warp; ++lane_number) {
      if ((active >> lane_number & 1) != 0) work();
    }
    lane_number = std::countr_zero(active);
  }
  [[noreturn]] void give_up(std::string_view what_is_wrong) const;
  void note_unknown() const;

  // Registers, in step.cpp.
  Cell& variable(dataflow::Variable which) const;
  Cell read(sass::Register reg) const;
  // An operand's bits, whatever its sign or suffix. `word` is 1 for the upper one of a pair.
  Cell read(const Operand& source, int word = 0);
  std::uint32_t known_bits(const Operand& source);
  Address known_address(sass::Register reg, bool is_pair = false) const;
  std::optional<bool> holds(sass::Guard guard) const;
  std::optional<bool> predicate(const Operand& source) const;
  // Writes take effect together, at commit(), since an instruction may read its own destination.
  void write(sass::Register reg, Cell value);
  void write(dataflow::Variable which, Cell value) { writes_.push_back({lane_number, which, value}); }
  void write_unknown_results();
  void commit();

  // Provenance, in tags.cpp.
  Event& event(Tag tag) const { return cluster.outcome.events[tag]; }
  // Half 0 or 1 of a cell if the format has 16 bits.
  static Number number_in(const Cell& cell, NumberFormat format, std::size_t half = 0);
  Tag record(Event made);
  // A result with its tag: an operand's if that was already a NaN, or already infinite, and else that of a new event.
  Number made(double value, NumberFormat format, std::string_view operation, std::span<const Number> operands);
  // The tag of a constant that this comparison chose.
  Tag constant_tag(const Comparison& comparison);

  // Memory, in memory.cpp. A load or a store has up to 4 bytes, in the low bits of the cell.
  Cell load(MemoryLocation location, std::uint32_t size = 4);
  void store(MemoryLocation location, std::uint32_t size, Cell value);
  MemoryLocation in_shared(Address address) const;
  MemoryLocation resolve_generic(Address address);
  MemoryLocation location_of(const sass::Access& access);

 private:
  struct Write {
    std::uint32_t lane;
    dataflow::Variable variable;
    Cell value;
  };
  std::vector<Write> writes_;
};

using Execute = void (*)(Step&);
// Each is null if the instruction is not among its own.
Execute control_executor(const sass::Instruction& instruction);
Execute memory_executor(const sass::Instruction& instruction);
Execute copy_executor(const sass::Instruction& instruction);
Execute lane_executor(const sass::Instruction& instruction);
void execute_floating(Step& step);
void execute_matrix(Step& step);
void execute_integer(Step& step);

// Lets those lanes go on that wait for a barrier which is now complete.
void release_within(ReplayWarp& warp);
void release_barriers(Block& block);

}  // namespace warpsight::nan
