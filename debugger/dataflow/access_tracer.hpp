#pragma once

// Which lanes of a stopped warp ran a memory instruction, and with which addresses.

#include <memory>
#include <optional>
#include <vector>

#include "debugger/dataflow/derivation.hpp"
#include "debugger/dataflow/program.hpp"
#include "debugger/dataflow/replay.hpp"
#include "debugger/dataflow/warp_facts.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight::dataflow {

// One execution of the instruction that a lane may have made.
struct LaneAccess {
  LaneId lane{};
  Bits address;              // The address that it used, if it was made.
  bool certain = false;      // It was certainly made.
  bool got_data = false;     // The load returned something, whereas one that faults leaves zeros.
  bool used_memory = false;  // Finding the address took values from memory as it is at the stop.
  // Of the calls that it was made in. Empty where that isn't known.
  std::optional<std::vector<Address>> return_addresses;
  std::vector<std::uint64_t> constants;  // The offsets in constant bank 0 of what the address is computed from.
};

struct AccessTrace {
  std::vector<LaneAccess> accesses;  // By lane. A lane with none never ran the instruction, or not this time.
  // False where the lanes may have run the instruction again since the run in question, so that it is lost.
  bool exhaustive = false;
  LaneMask unexplained;  // Lanes whose registers fit no path through the code.
};

class AccessTracer {
 public:
  // `pc` must be an instruction of `function`.
  AccessTracer(WarpFacts& warp, sass::Disassembler& disassembler, std::shared_ptr<const sass::Function> function,
               Address pc);

  // `access` is a position in accesses_of. This gives each lane's last execution, however long ago.
  AccessTrace latest(std::size_t access);
  // Gives the executions whose result has not been used yet. A warp can't get past the use of a load that faults.
  AccessTrace pending(std::size_t access);
  // Runs each lane again from the kernel's start. Empty if that can't be done.
  std::vector<LaneReplay> replay(std::size_t access);

  // The pointers among the kernel's parameters that the address may be computed from. None if it may come from
  // elsewhere.
  std::vector<Address> bases(std::size_t access);
  // Whether it may be computed from a pointer into that space.
  bool may_point_into(std::size_t access, MemorySpace space);

  // What the registers held when the lane, which is just past the instruction, arrived at it. It serves after a call
  // that has overwritten them.
  std::vector<Bits> registers_before(LaneId lane, const std::vector<Variable>& variables);
  // One for each of the lanes that can have come to the instruction. It is defined in derivation.cpp.
  std::vector<Derivation> derive(const DerivationRequest& request);

 private:
  struct Place {
    const Program* program = nullptr;  // Null where the lane is in neither.
    StepId step = Program::exit;

    auto operator<=>(const Place&) const = default;
  };

  const Program& local_program();
  bool sees_every_run(const Program* program) const;
  Place place_of(LaneId lane);
  AccessTrace trace_lanes(std::size_t access, bool is_pending);

  WarpFacts& warp_;
  std::shared_ptr<const sass::Function> function_;
  Address pc_;
  std::unique_ptr<Program> whole_;  // From the kernel's start. Null if the instruction isn't found that way.
  std::unique_ptr<Program> local_;  // From the function's.
};

}  // namespace warpsight::dataflow
