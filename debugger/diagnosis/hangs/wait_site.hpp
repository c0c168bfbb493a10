#pragma once

// From where a thread is to where it waits. The two differ: a warp at a barrier is some instructions past it, a
// spinning one is anywhere in its loop, and in -G code either may be several calls deep in the toolkit's headers.

#include <optional>
#include <tuple>
#include <vector>

#include "debugger/diagnosis/hangs/loops.hpp"

namespace warpsight::hangs {

struct WaitSite {
  WaitState state = WaitState::unknown;
  Address pc = 0;                // The barrier, or the loop's polling instruction.
  std::vector<Address> returns;  // From there outwards.

  const LoopFacts* facts = nullptr;  // Null outside a loop.
  const sass::Function* function_of_loop = nullptr;
  const sass::Loop* loop = nullptr;
  std::size_t loop_depth = 0;  // How many calls lead to the function that has the loop.

  bool loop_holds(std::size_t instruction) const;
  bool is_idle_loop() const { return facts != nullptr && state != WaitState::computing; }
  auto identity() const { return std::tie(state, pc, returns, loop); }
  bool operator==(const WaitSite& other) const { return identity() == other.identity(); }
};

// What a place in the code can mean. Which of the two holds depends on where the thread's neighbours are.
struct PossibleSites {
  WaitSite running;
  std::optional<WaitSite> blocked;
  bool is_ahead = false;  // The thread has yet to reach `blocked`.
};

// `diverged`: other lanes of the warp are elsewhere.
PossibleSites locate(CodeMap& code, Loops& loops, Address pc, const std::vector<Address>& returns, bool diverged);

// Empty unless the instruction makes its warp wait at a barrier.
std::optional<WaitState> barrier_state(const sass::Instruction& instruction);
// The barrier that may hold a thread whose next instruction is `here`. A BAR doesn't stop its warp at once: arithmetic
// goes on, up to the next access, branch or read of a special register.
std::optional<CodePoint> barrier_behind(CodePoint here);

// The BAR that takes its number and count from one register, which the instructions around it pack and unpack.
bool is_packed_barrier(const sass::Instruction& instruction);

}  // namespace warpsight::hangs
