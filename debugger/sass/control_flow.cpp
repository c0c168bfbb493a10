#include "debugger/sass/control_flow.hpp"

#include <algorithm>
#include <utility>

#include "debugger/sass/cycles.hpp"

namespace warpsight::sass {
namespace {

constexpr std::size_t deepest_loop = 64;

bool is_jump(const Instruction& instruction) {
  return !instruction.targets.empty() || instruction.is(Kind::branch, Kind::absolute_branch, Kind::indirect_branch);
}

bool is_end(const Instruction& instruction) { return instruction.is(Kind::exit, Kind::return_from_call); }

bool can_fall_through(const Instruction& instruction) {
  if ((!is_jump(instruction) && !is_end(instruction)) || !instruction.guard.always()) return true;
  return instruction.has("DIV") || instruction.has("CONV") ||
         std::ranges::any_of(instruction.operands, &Operand::is_predicate);
}

void find_loops(std::vector<BasicBlock>& blocks, std::vector<Loop>& loops, const std::vector<std::size_t>& members,
                std::optional<std::size_t> parent, std::size_t depth) {
  if (depth == deepest_loop) return;
  auto inner = members;
  if (parent) std::erase(inner, loops[*parent].header);
  for (const auto& component : find_cycles(inner, [&](std::size_t block) { return blocks[block].successors; })) {
    const auto entry = std::ranges::find_if(component, [&](std::size_t block) {
      return block == 0 || std::ranges::any_of(blocks[block].predecessors, [&](std::size_t before) {
               return blocks[before].reachable && !std::ranges::binary_search(component, before);
             });
    });
    for (const auto block : component) blocks[block].loop = loops.size();
    loops.push_back({entry == component.end() ? component.front() : *entry, component, parent});
    find_loops(blocks, loops, component, loops.size() - 1, depth + 1);
  }
}

std::vector<std::size_t> mark_reachable(std::vector<BasicBlock>& blocks) {
  std::vector<std::size_t> reached{0};
  blocks[0].reachable = true;
  for (std::size_t at = 0; at < reached.size(); ++at) {
    for (const auto next : blocks[reached[at]].successors) {
      if (!std::exchange(blocks[next].reachable, true)) reached.push_back(next);
    }
  }
  std::ranges::sort(reached);
  return reached;
}

}  // namespace

ControlFlow::ControlFlow(std::span<const Instruction> instructions) {
  if (instructions.empty()) return;
  const auto index_of = [&](Address target) { return (target - instructions[0].address) / instruction_size; };

  std::vector<char> starts(instructions.size() + 1);
  starts[0] = 1;
  for (std::size_t at = 0; at < instructions.size(); ++at) {
    const auto& instruction = instructions[at];
    if (is_jump(instruction) || is_end(instruction)) starts[at + 1] = 1;
    if (is_jump(instruction) && instruction.targets.empty()) complete_ = false;
    for (const auto target : instruction.targets) {
      if (index_of(target) < instructions.size()) starts[index_of(target)] = 1;
    }
  }
  for (std::size_t at = 0; at < instructions.size(); ++at) {
    if (starts[at] != 0) blocks_.push_back({.begin = at});
    blocks_.back().end = at + 1;
    block_of_.push_back(blocks_.size() - 1);
  }

  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const auto& last = instructions[blocks_[block].end - 1];
    auto& successors = blocks_[block].successors;
    if (can_fall_through(last) && block + 1 < blocks_.size()) successors.push_back(block + 1);
    for (const auto target : last.targets) {
      if (index_of(target) < instructions.size()) successors.push_back(block_of_[index_of(target)]);
    }
    std::ranges::sort(successors);
    successors.erase(std::ranges::unique(successors).begin(), successors.end());
    for (const auto next : successors) blocks_[next].predecessors.push_back(block);
  }
  find_loops(blocks_, loops_, mark_reachable(blocks_), std::nullopt, 0);
}

const Loop* ControlFlow::loop_of(std::size_t instruction) const {
  const auto loop = blocks_[block_of(instruction)].loop;
  return loop ? &loops_[*loop] : nullptr;
}

std::vector<std::size_t> ControlFlow::next(std::size_t instruction) const {
  const auto& block = blocks_[block_of(instruction)];
  if (instruction + 1 < block.end) return {instruction + 1};
  std::vector<std::size_t> found;
  found.reserve(block.successors.size());
  for (const auto successor : block.successors) found.push_back(blocks_[successor].begin);
  return found;
}

std::vector<std::size_t> ControlFlow::previous(std::size_t instruction) const {
  const auto& block = blocks_[block_of(instruction)];
  if (instruction > block.begin) return {instruction - 1};
  std::vector<std::size_t> found;
  for (const auto predecessor : block.predecessors) {
    if (blocks_[predecessor].reachable || !block.reachable) found.push_back(blocks_[predecessor].end - 1);
  }
  return found;
}

}  // namespace warpsight::sass
