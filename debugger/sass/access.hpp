#pragma once

// What an instruction does to memory, in the operand forms of sm_75 to sm_120.

#include <optional>
#include <vector>

#include "debugger/model/snapshot.hpp"
#include "debugger/sass/instruction.hpp"

namespace warpsight::sass {

enum class Direction { read, write, atomic };

struct Access {
  MemorySpace space = MemorySpace::global;
  Direction direction = Direction::read;
  std::optional<std::uint32_t> bytes;  // Empty for a bulk copy, whose size is in a register.
  std::uint32_t alignment = 1;

  // The address is base * scale + uniform + offset, in 64 bits if `wide` and else in 32.
  Register base;
  bool base_is_pair = false;
  std::uint32_t scale = 1;
  Register uniform{RegisterFile::uniform};  // A pair if `wide`.
  std::int64_t offset = 0;
  bool wide = false;
  std::optional<std::uint32_t> bank;
  bool size_in_low_bits = false;  // A zero-filling cp.async keeps the number of zeros in the low bits of its address.

  Guard enable;                      // A second condition, beside the instruction's guard.
  LaneMask lanes = LaneMask::all();  // Those whose addresses are used.
  std::optional<Register> result;    // The first of the registers that receive what was read.
};

// None for an instruction that uses no memory or whose addresses are in a descriptor. For a copy, destination first.
std::vector<Access> accesses_of(const Instruction& instruction);

// Whether it finds its global memory through a tensor map, as UTMALDG does.
bool is_tensor_copy(const Instruction& instruction);

// The registers and predicates that it may change. Gives nullopt if the opcode is unknown.
std::optional<std::vector<Register>> written_registers(const Instruction& instruction);

}  // namespace warpsight::sass
