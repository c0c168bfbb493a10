// The names are those of NVIDIA's "CUDA Binary Utilities". The operand forms are as nvcc 13.2 compiles and nvdisasm
// prints.

#include "debugger/sass/opcodes.hpp"

#include <map>
#include <vector>

#include "base/text.hpp"

namespace warpsight::sass {
namespace {

struct OpcodeRow {
  std::string_view names;
  Opcode opcode;
};

constexpr Opcode work(Opcode opcode) {
  opcode.is_work = true;
  return opcode;
}

constexpr Opcode simple(Opcode opcode) {
  opcode.is_simple = true;
  return opcode;
}

std::vector<OpcodeRow> opcode_rows() {
  using enum Kind;
  using enum MemorySpace;
  using enum Results;
  return {
      // Integers and bits.
      {"MOV", simple({move, by_type})},
      {"MOV32I R2UR UMOV", {move, by_type}},
      {"IMAD", simple({multiply_add, by_type})},
      {"SHF", simple({shift, word})},
      {"USHF", {shift, word}},
      {"FSEL SEL", simple({Kind::select, by_type})},
      {"UFSEL USEL", {Kind::select, by_type}},
      {"PRMT", simple({permute, by_type})},
      {"UPRMT", {permute, by_type}},
      {"IADD IADD3 LEA LOP3 VIADD", simple({other, by_type})},
      {"BMSK BREV FLO IABS IADD32I IDP IDP4A IMNMX IMUL IMUL32I ISCADD ISCADD32I LOP LOP32I POPC SGXT SHL SHR VABSDIFF "
       "VABSDIFF4 VIADDMNMX VIMNMX VIMNMX3 UBMSK UBREV UCLEA UFLO UIABS UIADD3 UIMAD UIMNMX ULEA ULOP ULOP3 ULOP32I "
       "UPOPC "
       "USGXT USHL USHR UVIADD UVIMNMX",
       {other, by_type}},

      // Floating point. HFMA2 and MUFU are no work, since compilers use them to move constants and to divide integers.
      {"FADD FFMA FMNMX FMUL", simple(work({other, word}))},
      {"FADD2 FFMA2 FMUL2", simple(work({other, pair}))},
      {"FADD32I FFMA32I FHADD FHFMA FMNMX3 FMUL32I HADD2 HADD2_32I HMUL2 HMUL2_32I", work({other, word})},
      {"DADD DFMA DMUL", work({other, pair})},
      {"DMNMX", {other, pair}},
      {"F2FP F2IP FRND FSET FSWZADD HFMA2 HFMA2_32I HMNMX2 HSET2 I2FP I2I I2IP MUFU VHMNMX UF2FP UF2IP UFADD UFFMA "
       "UFMNMX "
       "UFMUL UFRND UFSET UI2FP UI2I UI2IP",
       {other, by_type}},
      {"I2F UI2F", {convert_to_float, by_type}},
      {"F2I UF2I", {convert_to_integer, by_type}},
      {"F2F UF2F", {convert_float, by_type}},

      // Predicates and special registers.
      {"FSETP ISETP PLOP3", simple({other, predicates})},
      {"DSETP FCHK HSETP2 PSETP UFSETP UISETP UPLOP3 UPSETP", {other, predicates}},
      {"R2P UR2UP", {other, all_predicates}},
      {"B2R P2R QSPC RPCMOV S2R S2UR UP2UR UVIRTCOUNT", {other, by_type}},
      {"CS2R CS2UR GETLMEMBASE ULEPC", {other, pair}},

      // Tensor cores and tensor memory.
      {"BMMA HMMA IMMA OMMA QMMA", work({other, quad})},
      {"DMMA", work({other, double_matrix})},
      {"BGMMA HGMMA IGMMA QGMMA", work({other, matrix})},
      {"UTCHMMA UTCIMMA UTCOMMA UTCQMMA", work({other, none})},
      {"LDT LDTM", {other, tensor_memory}},
      {"STT STTM UTCBAR UTCCP UTCSHIFT WARPGROUP WARPGROUPSET", {other, none}},
      {"UTCATOMSWS", {tensor_memory_atomic, word}},

      // Memory.
      {"LDG", {load, by_type, global}},
      {"LD", {load, by_type, generic}},
      {"LDS", {load, by_type, shared}},
      {"LDL", {load, by_type, local}},
      {"LDC LDCU ULDC", {load, by_type, constant}},
      {"STG", {store, none, global}},
      {"ST", {store, none, generic}},
      {"STS", {store, none, shared}},
      {"STL", {store, none, local}},
      {"ATOMG", {atomic, by_type, global}},
      {"ATOM", {atomic, by_type, generic}},
      {"ATOMS", {atomic, by_type, shared}},
      {"RED REDG", {reduction, none, global}},
      {"LDSM", work({matrix_load, quad, shared})},
      {"MOVM", {matrix_move, by_type}},
      {"STSM", work({matrix_store, none, shared})},
      {"REDAS STAS UMEMSETS", {remote_store, none, shared}},
      {"SURED SUST UREDGR USTGR", {remote_store, none, global}},
      {"SYNCS", {mbarrier, by_type, shared}},
      {"ARRIVES", {mbarrier, none, shared}},
      {"LDGSTS", work({async_copy, none})},
      {"UBLKCP", work({bulk_copy, none})},
      {"UBLKRED", work({bulk_reduce, none})},
      {"UTMALDG", work({tensor_load})},
      {"UTMASTG", work({tensor_store})},
      {"UTMAREDG", work({tensor_reduce})},
      {"UTMACCTL UTMAPF", {tensor_prefetch}},
      {"TEX TLD", work({other, texture})},
      {"SUATOM SULD TLD4 TMML TXD TXQ", {other, texture}},
      {"LDGMC", {other, quad}},
      {"CCTL CCTLL CCTLT DEPBAR LDGDEPBAR UBLKPF UGETNEXTWORKID UTMACMDFLUSH", {other, none}},

      // Control flow.
      {"BRA", {branch}},
      {"JMP", {absolute_branch}},
      {"BRX BRXU JMX JMXU", {indirect_branch}},
      {"CALL", {call}},
      {"RET", {return_from_call}},
      {"EXIT KILL", {exit}},
      {"BPT", {trap}},
      {"LEPC", {takes_address, pair}},

      // Synchronisation.
      {"CREDUX SHFL", {collective, by_type}},
      {"VOTE VOTEU", {vote, by_type}},
      {"ELECT", {elect, by_type}},
      {"REDUX", {warp_reduction, by_type}},
      {"MATCH", {collective, word}},
      {"BAR", {block_barrier}},
      {"UCGABAR_ARV", {cluster_arrive}},
      {"UCGABAR_WAIT", {cluster_wait}},
      {"WARPSYNC", {warp_sync}},
      {"BSSY", {diverge}},
      {"BSYNC", {reconverge}},
      {"BREAK", {leave_convergence}},
      {"BMOV", {move_convergence, by_type}},
      {"ACQBULK", {grid_wait}},
      {"MEMBAR", {fence}},
      {"NANOSLEEP", {sleep}},
      {"USETMAXREG", {set_register_count, predicates}},
      {"ACQSHMINIT CGAERRBAR ENDCOLLECTIVE ERRBAR FENCE NOP PMTRIG PREEXIT YIELD", {other}},
  };
}

}  // namespace

Opcode find_opcode(std::string_view name) {
  static const auto table = [] {
    std::map<std::string_view, Opcode> by_name;
    for (const auto& [names, opcode] : opcode_rows()) {
      for (const auto each : split(names, ' ')) by_name.emplace(each, opcode);
    }
    return by_name;
  }();
  const auto found = table.find(name);
  return found == table.end() ? Opcode{} : found->second;
}

}  // namespace warpsight::sass
