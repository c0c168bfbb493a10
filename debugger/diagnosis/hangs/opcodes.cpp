#include "debugger/diagnosis/hangs/opcodes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/sass/access.hpp"

namespace warpsight::hangs {
namespace {

bool is_any_of(const sass::Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::find(opcodes, instruction.opcode) != opcodes.end();
}

}  // namespace

bool is_load(const sass::Instruction& instruction) { return is_any_of(instruction, {"LD", "LDG", "LDS"}); }

bool is_store(const sass::Instruction& instruction) {
  return is_any_of(instruction, {"ST", "STG", "STS", "RED", "REDG", "STAS", "REDAS", "SUST"});
}

bool is_atomic(const sass::Instruction& instruction) { return is_any_of(instruction, {"ATOM", "ATOMG", "ATOMS"}); }

bool is_mbarrier_test(const sass::Instruction& instruction) {
  return instruction.opcode == "SYNCS" && instruction.has("PHASECHK");
}

bool is_collective(const sass::Instruction& instruction) {
  return is_any_of(instruction, {"SHFL", "VOTE", "VOTEU", "MATCH", "REDUX", "ELECT"});
}

bool is_copy(const sass::Instruction& instruction) {
  if (is_any_of(instruction, {"MOV", "UMOV", "R2UR"})) return true;
  const auto& operands = instruction.operands;
  return instruction.opcode == "IMAD" && !instruction.has("X") && operands.size() == 4 &&
         operands[1].is(sass::RegisterFile::general) && operands[1].reg.is_fixed() && !operands[3].negated;
}

bool is_plain_arithmetic(const sass::Instruction& instruction) {
  return is_any_of(instruction, {"MOV", "IMAD", "IADD3", "VIADD", "LEA", "LOP3", "SHF", "SEL", "PRMT", "ISETP", "PLOP3",
                                 "FADD", "FMUL", "FFMA", "FSETP", "FSEL", "FMNMX"});
}

bool can_overrun_barrier(const sass::Instruction& instruction) {
  const auto is_constant = [](const sass::Access& access) { return access.space == MemorySpace::constant; };
  return instruction.targets.empty() && std::ranges::all_of(sass::accesses_of(instruction), is_constant) &&
         !is_any_of(instruction,
                    {"BRA", "BRX", "JMP", "CALL", "RET", "EXIT", "BPT", "NANOSLEEP", "UCGABAR_WAIT", "MEMBAR"});
}

bool reads_clock(const sass::Instruction& instruction) {
  return contains(instruction.text, "SR_CLOCK") || contains(instruction.text, "SR_GLOBALTIMER");
}

bool is_work(const sass::Instruction& instruction) {
  // HFMA2 and MUFU are left out: compilers use them to move constants and to divide integers.
  return is_any_of(instruction,
                   {"FADD", "FMUL", "FFMA", "FMNMX", "DADD", "DMUL", "DFMA", "HADD2", "HMUL2", "LDGSTS", "LDSM", "STSM",
                    "UTMALDG", "UTMASTG", "UTMAREDG", "UBLKCP", "UBLKRED", "TEX", "TLD"}) ||
         instruction.opcode.ends_with("MMA") || (instruction.opcode == "SYNCS" && instruction.has("ARRIVE"));
}

std::optional<WaitState> poll_state(const sass::Instruction& instruction) {
  if (is_mbarrier_test(instruction)) return WaitState::mbarrier;
  if (instruction.has("TRY_ALLOC") || (instruction.opcode == "UTCATOMSWS" && instruction.has("FIND_AND_SET"))) {
    return WaitState::dependency;
  }
  // CAST is the retry loop by which the compiler makes the atomics that the hardware lacks.
  if (is_atomic(instruction) && !instruction.has("CAST")) {
    const auto& operands = instruction.operands;
    const bool only_reads =
        instruction.has("CAS") && operands.size() >= 2 && operands.back().reg == operands[operands.size() - 2].reg;
    return (instruction.has("CAS") || instruction.has("EXCH")) && !only_reads ? WaitState::lock : WaitState::spinning;
  }
  const bool is_volatile = instruction.has("STRONG") || instruction.has("MMIO") || instruction.opcode == "LDS";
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
