#pragma once

// Tells a loop that waits from one that works.
//
// A loop waits if it reads memory that someone else may change, at an address that stays the same, and can come round
// to that read again without doing any work. The read may be inside a call, as it always is in -G code.

#include <map>
#include <set>
#include <vector>

#include "debugger/diagnosis/hangs/code_map.hpp"
#include "debugger/diagnosis/hangs/origins.hpp"

namespace warpsight::hangs {

struct LoopFacts {
  WaitState state = WaitState::computing;
  // What stands for the loop: an instruction of its own, then, if that is a call, the way down to the poll.
  std::vector<CodePoint> anchor;
  std::set<CodePoint> polls;  // The instructions, here or in callees, that make that poll.
  bool works = false;         // It computes or stores something, on some path.
  bool counted = false;       // A counter can end it, so it may just be long.
  bool timed = false;         // It reads the clock.
  bool backs_off = false;     // It sleeps.
  bool has_exit = true;
  bool invariant = false;  // Nothing changes from one turn to the next, and nothing that it reads is volatile.
  Registers changing;      // Those that change although the wait goes on.

  bool polls_something() const { return !polls.empty(); }
};

// What calling a function amounts to.
struct CallFacts {
  std::optional<WaitState> poll;  // Its most telling one, leaving out those that it waits out itself.
  std::vector<CodePoint> anchor;
  std::set<CodePoint> polls;
  Registers poll_inputs;
  Registers arguments;  // Those of the calling convention that it reads.
  Registers written;
  bool works = false;
  bool stores = false;
  bool timed = false;
  bool sleeps = false;
};

class Loops {
 public:
  explicit Loops(CodeMap& code) : code_(code) {}

  // For a thread at `point`. A loop that polls for work and then does it waits in one part and computes in the other.
  const LoopFacts& facts(CodePoint point, const sass::Loop& loop);

 private:
  class Analysis;
  struct Parts {
    LoopFacts idle;
    std::set<std::size_t> idle_instructions;
    LoopFacts rest;
  };

  const Parts& parts(const sass::Function& function, const sass::Loop& loop);
  const CallFacts& call_facts(const sass::Instruction& call);
  Transfer transfer_of(const sass::Instruction& instruction);
  // Whether the instruction is in a loop, within `outer`, that goes on until its poll succeeds.
  bool is_waited_out(CodePoint point, const sass::Loop* outer);

  CodeMap& code_;
  std::map<const sass::Loop*, Parts> loops_;
  std::map<const sass::Function*, CallFacts> calls_;
  int call_depth_ = 0;
};

}  // namespace warpsight::hangs
