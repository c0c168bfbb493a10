#pragma once

// The control flow of one function. Instructions and blocks are named by their positions in their lists.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "debugger/sass/instruction.hpp"

namespace warpsight::sass {

struct BasicBlock {
  std::size_t begin = 0;  // Instructions [begin, end).
  std::size_t end = 0;
  std::vector<std::size_t> successors;  // A call goes on to the next instruction.
  std::vector<std::size_t> predecessors;
  std::optional<std::size_t> loop;  // The innermost one that holds it.
  bool reachable = false;           // From the function's first instruction.
};

// A largest set of blocks that can all reach each other, once the edges back to the enclosing loops' headers are gone.
struct Loop {
  std::size_t header = 0;           // The block by which it is entered; the first, if there are several.
  std::vector<std::size_t> blocks;  // In order, those of inner loops included.
  std::optional<std::size_t> parent;
};

class ControlFlow {
 public:
  ControlFlow() = default;
  explicit ControlFlow(std::span<const Instruction> instructions);

  const std::vector<BasicBlock>& blocks() const { return blocks_; }
  // An outer loop comes before its inner ones.
  const std::vector<Loop>& loops() const { return loops_; }
  std::size_t block_of(std::size_t instruction) const { return block_of_[instruction]; }
  // The innermost loop around an instruction, or null.
  const Loop* loop_of(std::size_t instruction) const;
  // The instructions that can run straight after this one, and straight before it.
  std::vector<std::size_t> next(std::size_t instruction) const;
  std::vector<std::size_t> previous(std::size_t instruction) const;
  // False if some indirect branch has unknown targets, so that edges are missing.
  bool complete() const { return complete_; }

 private:
  std::vector<BasicBlock> blocks_;
  std::vector<Loop> loops_;
  std::vector<std::size_t> block_of_;
  bool complete_ = true;
};

}  // namespace warpsight::sass
