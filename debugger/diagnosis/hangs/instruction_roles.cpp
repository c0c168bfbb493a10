#include "debugger/diagnosis/hangs/instruction_roles.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/sass/access.hpp"

namespace warpsight::hangs {

using sass::Kind;

bool is_load(const sass::Instruction& instruction) {
  const auto space = instruction.traits.space;
  return instruction.is(Kind::load) && space != MemorySpace::local && space != MemorySpace::constant;
}

bool is_shared_load(const sass::Instruction& instruction) {
  return instruction.is(Kind::load) && instruction.traits.space == MemorySpace::shared;
}

bool is_store(const sass::Instruction& instruction) {
  return instruction.is(Kind::store, Kind::reduction, Kind::remote_store) &&
         instruction.traits.space != MemorySpace::local;
}

bool is_atomic(const sass::Instruction& instruction) { return instruction.is(Kind::atomic); }

bool is_mbarrier_test(const sass::Instruction& instruction) {
  return instruction.is(Kind::mbarrier) && instruction.has("PHASECHK");
}

bool is_move(const sass::Instruction& instruction) {
  if (instruction.is(Kind::move)) return true;
  const auto& operands = instruction.operands;
  return instruction.is(Kind::multiply_add) && !instruction.has("X") && operands.size() == 4 &&
         operands[1].is(sass::RegisterFile::general) && operands[1].reg.is_fixed() && !operands[3].negated;
}

bool can_overrun_barrier(const sass::Instruction& instruction) {
  using enum Kind;
  const auto is_constant = [](const sass::Access& access) { return access.space == MemorySpace::constant; };
  return std::ranges::all_of(sass::accesses_of(instruction), is_constant) &&
         !instruction.is(branch, absolute_branch, indirect_branch, call, return_from_call, exit, trap, sleep,
                         cluster_wait, fence);
}

bool reads_clock(const sass::Instruction& instruction) {
  return contains(instruction.text, "SR_CLOCK") || contains(instruction.text, "SR_GLOBALTIMER");
}

bool is_work(const sass::Instruction& instruction) {
  return instruction.traits.is_work || (instruction.is(Kind::mbarrier) && instruction.has("ARRIVE"));
}

std::optional<WaitState> poll_state(const sass::Instruction& instruction) {
  if (is_mbarrier_test(instruction)) return WaitState::mbarrier;
  if (instruction.has("TRY_ALLOC") || (instruction.is(Kind::tensor_memory_atomic) && instruction.has("FIND_AND_SET"))) {
    return WaitState::dependency;
  }
  // CAST is the retry loop by which the compiler makes the atomics that the hardware lacks.
  if (is_atomic(instruction) && !instruction.has("CAST")) {
    const auto& operands = instruction.operands;
    const bool only_reads =
        instruction.has("CAS") && operands.size() >= 2 && operands.back().reg == operands[operands.size() - 2].reg;
    return (instruction.has("CAS") || instruction.has("EXCH")) && !only_reads ? WaitState::lock : WaitState::spinning;
  }
  const bool is_volatile = instruction.has("STRONG") || instruction.has("MMIO") || is_shared_load(instruction);
  return is_load(instruction) && is_volatile ? std::optional(WaitState::spinning) : std::nullopt;
}

Transfer registers_used(const sass::Instruction& instruction) {
  const auto written = sass::written_registers(instruction).value_or(std::vector<sass::Register>());
  Transfer used{address_registers(instruction), {written.begin(), written.end()}};
  auto results = used.writes;
  const bool in_pairs = instruction.has("64");
  for (const auto& operand : instruction.operands) {
    // Results come first, so a register that is named again is read too.
    if (operand.kind == sass::Operand::Kind::reg && results.erase(operand.reg) != 0) continue;
    if (!operand.is_predicate() && !operand.reg.is_fixed()) results.clear();
    used.reads.insert({operand.reg, operand.uniform});
    const bool is_pair = in_pairs || (instruction.has("WIDE") && &operand == &instruction.operands.back());
    if (is_pair && operand.kind == sass::Operand::Kind::reg && !operand.is_predicate())
      used.reads.insert(operand.reg.plus(1));
  }
  std::erase_if(used.reads, [](sass::Register reg) { return reg.is_fixed(); });
  return used;
}

Registers address_registers(const sass::Instruction& instruction) {
  Registers registers;
  for (const auto& access : sass::accesses_of(instruction)) {
    registers.insert({access.base, access.base.plus(access.base_is_pair ? 1 : 0), access.uniform,
                      access.uniform.plus(access.wide ? 1 : 0)});
  }
  std::erase_if(registers, [](sass::Register reg) { return reg.is_fixed(); });
  return registers;
}

std::vector<const sass::Operand*> barrier_operands(const sass::Instruction& instruction) {
  std::vector<const sass::Operand*> numbers;
  for (const auto& operand : instruction.operands) {
    if (!operand.is_predicate()) numbers.push_back(&operand);
  }
  return numbers;
}

}  // namespace warpsight::hangs
