#pragma once

// The parts that instructions play in a wait.

#include <optional>
#include <set>
#include <vector>

#include "debugger/model/report.hpp"
#include "debugger/sass/instruction.hpp"

namespace warpsight::hangs {

using Registers = std::set<sass::Register>;

bool is_load(const sass::Instruction& instruction);   // From global, shared or generic memory.
bool is_store(const sass::Instruction& instruction);  // To the same. Reductions count.
bool is_atomic(const sass::Instruction& instruction);
bool is_mbarrier_test(const sass::Instruction& instruction);
bool is_shared_load(const sass::Instruction& instruction);
bool is_move(const sass::Instruction& instruction);  // Of one register to another.
// Whether a warp that waits at a BAR may have run it all the same: anything but an access, a branch or another wait.
bool can_overrun_barrier(const sass::Instruction& instruction);
bool reads_clock(const sass::Instruction& instruction);
// Arithmetic that no wait needs, a copy of a tile, or an arrival.
bool is_work(const sass::Instruction& instruction);

// What a loop would be doing if it waited with this instruction. Empty if its result can't change from outside.
// Shared memory has no mark for volatile, so every load from it qualifies.
std::optional<WaitState> poll_state(const sass::Instruction& instruction);

struct Transfer {
  Registers reads;  // Not counting the guard.
  Registers writes;
};

Transfer registers_used(const sass::Instruction& instruction);
Registers address_registers(const sass::Instruction& instruction);
// A BAR's number, and its count of threads if it has one.
std::vector<const sass::Operand*> barrier_operands(const sass::Instruction& instruction);

}  // namespace warpsight::hangs
