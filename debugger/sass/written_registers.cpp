// Where in doubt this names too many registers: that loses a fact, while too few would give a false one.

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "debugger/sass/access.hpp"

namespace warpsight::sass {
namespace {

enum class Results { none, predicates, by_type, pair, quad, matrix, texture };

const std::map<std::string_view, Results, std::less<>>& results_by_opcode() {
  static const auto table = [] {
    const std::array<std::pair<Results, std::string_view>, 7> lists{{
        {Results::none,
         "ACQBULK ACQSHMINIT ARRIVES BAR BPT BRA BREAK BRX BRXU BSSY BSYNC CALL CCTL CCTLL CCTLT CGAERRBAR DEPBAR "
         "ENDCOLLECTIVE ERRBAR EXIT FENCE JMP JMX JMXU KILL LDGDEPBAR LDGSTS MEMBAR NANOSLEEP NOP PMTRIG PREEXIT RED "
         "REDAS REDG RET ST STAS STG STL STS STSM STT STTM SURED SUST UBLKCP UBLKPF UBLKRED UCGABAR_ARV UCGABAR_WAIT "
         "UTCBAR UTCCP UTCHMMA UTCIMMA UTCOMMA UTCQMMA UTCSHIFT UTMACCTL UTMACMDFLUSH UTMALDG UTMAPF UTMAREDG UTMASTG "
         "WARPGROUP WARPGROUPSET WARPSYNC YIELD"},
        {Results::predicates, "DSETP FCHK FSETP HSETP2 ISETP PLOP3 PSETP UFSETP UISETP UPLOP3 UPSETP USETMAXREG"},
        {Results::by_type,
         "ATOM ATOMG ATOMS B2R BMOV BMSK BREV CREDUX ELECT F2F F2FP F2I F2IP FADD FFMA FLO FMNMX FMNMX3 FMUL FRND FSEL "
         "FSET FSWZADD HADD2 HFMA2 HMNMX2 HMUL2 HSET2 I2F I2FP I2I I2IP IABS IADD IADD3 IDP IMAD IMNMX IMUL LD LDC "
         "LDCU LDG LDL LDS LEA LOP LOP3 MATCH MOV MOVM MUFU P2R POPC PRMT QSPC R2UR REDUX S2R S2UR SEL SGXT SHF SHFL "
         "SHL SHR SYNCS UBMSK UBREV UCLEA UF2F UF2FP UF2I UFADD UFFMA UFLO UFMNMX UFMUL UFRND UFSEL UI2F UI2FP UIABS "
         "UIADD3 UIMAD UIMNMX ULDC ULEA ULOP3 UMOV UP2UR UPOPC UPRMT USEL USGXT USHF UVIADD UVIMNMX VABSDIFF VABSDIFF4 "
         "VHMNMX VIADD VIADDMNMX VIMNMX VIMNMX3 VOTE VOTEU"},
        {Results::pair, "CS2R CS2UR DADD DFMA DMNMX DMUL FADD2 FFMA2 FMUL2 GETLMEMBASE LEPC ULEPC"},
        {Results::quad, "BMMA HMMA IMMA LDSM OMMA QMMA"},
        {Results::matrix, "BGMMA DMMA HGMMA IGMMA QGMMA"},
        {Results::texture, "SUATOM SULD TEX TLD TLD4 TMML TXD TXQ"},
    }};
    std::map<std::string_view, Results, std::less<>> all;
    for (const auto& [results, opcodes] : lists) {
      for (const auto opcode : split(opcodes, ' ')) all.emplace(opcode, results);
    }
    return all;
  }();
  return table;
}

int width_by_type(const Instruction& instruction) {
  const auto& opcode = instruction.opcode;
  if (const auto accesses = accesses_of(instruction); !accesses.empty()) return (accesses[0].bytes.value_or(4) + 3) / 4;
  if (opcode == "SHF" || opcode == "USHF" || opcode == "MATCH") return 1;
  // A conversion names the type that it makes, and the one that it takes.
  if (opcode == "I2F") return instruction.has("F64") ? 2 : 1;
  if (opcode == "F2I") return instruction.has("S64") || instruction.has("U64") ? 2 : 1;
  if (opcode == "F2F" && !instruction.modifiers.empty() && instruction.modifiers[0] == "F32") return 1;
  const bool pair =
      std::ranges::any_of(instruction.modifiers, [](auto& it) { return it == "WIDE" || it.ends_with("64"); });
  return pair ? 2 : 1;
}

// "64x128x16" leaves each thread of a warpgroup at most half of the middle number.
int matrix_width(const Instruction& instruction) {
  if (instruction.opcode == "DMMA") return 8;
  for (const auto& modifier : instruction.modifiers) {
    const auto shape = split(modifier, 'x');
    if (shape.size() == 3)
      return static_cast<int>(std::min<std::uint64_t>(parse_unsigned(shape[1]).value_or(256), 256) / 2);
  }
  return 128;
}

int result_width(const Instruction& instruction, Results results) {
  switch (results) {
    case Results::by_type: return width_by_type(instruction);
    case Results::pair: return instruction.has("32") ? 1 : 2;
    case Results::matrix: return matrix_width(instruction);
    case Results::quad:
    case Results::texture: return 4;
    default: return 0;
  }
}

}  // namespace

std::optional<std::vector<Register>> written_registers(const Instruction& instruction) {
  std::vector<Register> written;
  if (instruction.opcode == "R2P" || instruction.opcode == "UR2UP") {
    const auto file = instruction.opcode == "R2P" ? RegisterFile::predicate : RegisterFile::uniform_predicate;
    for (std::uint16_t index = 0; index < 7; ++index) written.push_back({file, index});
    return written;
  }
  const auto known = results_by_opcode().find(instruction.opcode);
  if (known == results_by_opcode().end()) return std::nullopt;
  const auto results = known->second;
  if (results == Results::none) return written;

  // Results come first: predicates, a register, and more predicates. The last operand is never a second result.
  const int width = result_width(instruction, results);
  int groups_left = results == Results::predicates ? 0 : results == Results::texture || instruction.has("256") ? 2 : 1;
  int predicates_left = 2;
  for (const auto& operand : instruction.operands) {
    if (operand.kind != Operand::Kind::reg || operand.negated) break;
    if (operand.is_predicate() && &operand == &instruction.operands.back() && instruction.operands.size() > 1) break;
    if ((operand.is_predicate() ? predicates_left : groups_left)-- == 0) break;
    for (int step = 0; step < (operand.is_predicate() ? 1 : width); ++step) {
      if (operand.reg.index + step < Register::fixed) written.push_back(operand.reg.plus(step));
    }
  }
  return written;
}

}  // namespace warpsight::sass
