#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debugger/binary/cubin.hpp"
#include "debugger/model/frame.hpp"
#include "debugger/sass/control_flow.hpp"
#include "debugger/sass/instruction.hpp"

namespace warpsight::sass {

// A kernel, or a device function that was not inlined, at the address where it was loaded.
struct Function {
  Symbol symbol;
  std::uint32_t architecture = 0;  // 90 for sm_90.
  // One for every 16 bytes. Empty when it couldn't be disassembled, and `missing` then says why and what to do.
  std::vector<Instruction> instructions;
  std::string missing;
  ControlFlow flow;

  // Each instruction's inline chain, innermost first, as a position in `chains`.
  std::vector<std::uint32_t> chain_of;
  std::vector<std::vector<Frame>> chains;

  std::optional<std::size_t> index_of(Address pc) const;
  // Null if there is none.
  const Instruction* at(Address pc) const;
  // Innermost first, ending in this function. Never empty: with no line table there is one frame, with no line.
  std::vector<Frame> frames_at(Address pc) const;
};

}  // namespace warpsight::sass
