#include "debugger/diagnosis/hangs/origins.hpp"

#include <tuple>

namespace warpsight::hangs {

Region::Region(const sass::Function& function, const sass::Loop* loop, TransferOf transfer_of)
    : function_(function), transfer_of_(std::move(transfer_of)), holds_(function.instructions.size()) {
  const auto& blocks = function.flow.blocks();
  const auto add = [&](const sass::BasicBlock& block) {
    for (auto index = block.begin; index < block.end && block.reachable; ++index) {
      instructions_.push_back(index);
      holds_[index] = 1;
    }
  };
  if (loop == nullptr) {
    for (const auto& block : blocks) add(block);
    return;
  }
  entry_ = blocks[loop->header].begin;
  for (const auto block : loop->blocks) add(blocks[block]);
}

const Transfer& Region::transfer(std::size_t index) {
  if (const auto known = transfers_.find(index); known != transfers_.end()) return known->second;
  return transfers_[index] = transfer_of_(function_.instructions[index]);
}

Origins Region::trace(std::size_t index, const Registers& registers, bool cross_entry) {
  using Step = std::tuple<std::size_t, sass::Register, bool>;  // Before that instruction; whether computed on since.
  Origins found;
  std::set<Step> seen;
  std::vector<Step> pending;
  const auto visit = [&](std::size_t at, sass::Register reg, bool computed) {
    if (reg.is_fixed()) return;
    if (at == entry_) {
      found.at_entry[reg] |= computed;
    } else if (seen.emplace(at, reg, computed).second) {
      pending.emplace_back(at, reg, computed);
    }
  };
  for (const auto reg : registers) {
    if (cross_entry) {
      pending.emplace_back(index, reg, false);
    } else {
      visit(index, reg, false);
    }
  }
  while (!pending.empty()) {
    const auto [at, reg, computed] = pending.back();
    pending.pop_back();
    for (const auto before : function_.flow.previous(at)) {
      if (!holds(before)) continue;
      const auto& instruction = function_.instructions[before];
      const auto& effect = transfer(before);
      const bool writes = effect.writes.contains(reg);
      if (!writes || !instruction.guard.always()) visit(before, reg, computed);
      if (!writes) continue;
      found.definitions.insert(before);
      for (const auto source : effect.reads) visit(before, source, computed || !is_move(instruction));
    }
  }
  return found;
}

Origins Region::origins(std::size_t index, const Registers& registers) { return trace(index, registers, false); }

const Origins& Region::last_iteration(sass::Register reg) {
  if (const auto known = last_iterations_.find(reg); known != last_iterations_.end()) return known->second;
  return last_iterations_[reg] = trace(entry_, {reg}, true);
}

Origins Region::all_origins(std::size_t index, const Registers& registers) {
  auto all = origins(index, registers);
  std::vector<sass::Register> pending;
  pending.reserve(all.at_entry.size());
  for (const auto& [reg, computed] : all.at_entry) pending.push_back(reg);
  while (!pending.empty()) {
    const auto& earlier = last_iteration(pending.back());
    pending.pop_back();
    all.definitions.insert(earlier.definitions.begin(), earlier.definitions.end());
    for (const auto& entry : earlier.at_entry) {
      if (all.at_entry.insert(entry).second) pending.push_back(entry.first);
    }
  }
  return all;
}

bool Region::is_carried(sass::Register reg) {
  if (const auto known = carried_.find(reg); known != carried_.end()) return known->second;
  std::set<std::pair<sass::Register, bool>> seen;
  for (std::vector pending{std::pair(reg, false)}; !pending.empty() && !seen.contains({reg, true});) {
    const auto [later, computed] = pending.back();
    pending.pop_back();
    for (const auto& [earlier, on_the_way] : last_iteration(later).at_entry) {
      if (seen.emplace(earlier, computed || on_the_way).second) pending.emplace_back(earlier, computed || on_the_way);
    }
  }
  return carried_[reg] = seen.contains({reg, true});
}

}  // namespace warpsight::hangs
