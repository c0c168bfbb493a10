#include "debugger/sass/opcodes.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <set>

#include "base/text.hpp"
#include "debugger/sass/access.hpp"
#include "debugger/sass/disassembler.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::sass {
namespace {

TEST_CASE("the opcode table knows all that the corpus and a tensor-core GEMM compile to", "[sass][opcodes]") {
  const auto [architecture, tensor_opcode] = GENERATE(table<std::string, std::string>(
      {{"80", "HMMA"}, {"89", "QMMA"}, {"90a", "HGMMA"}, {"100a", "UTCHMMA"}, {"120", "UTMALDG"}}));
  CAPTURE(architecture);
  const auto bytes = read_file(testing::cuda_program("tests/data/programs/every_kernel.cu", testing::Build::release,
                                                     {"-cubin", "-w", "-arch=sm_" + architecture}));
  const Cubin cubin(bytes);
  Disassembler disassembler(local_machine());
  std::set<std::string> seen;
  std::set<std::string> unknown;
  for (const auto& symbol : cubin.functions()) {
    const auto function = disassembler.function(cubin, symbol);
    REQUIRE(function->missing.empty());
    for (const auto& instruction : function->instructions)
      (instruction.is(Kind::unknown) ? unknown : seen).insert(instruction.opcode);
  }
  CAPTURE(unknown);
  CHECK(unknown.empty());
  CHECK(seen.contains(tensor_opcode));
  CHECK(cubin.functions().size() > 80);
}

std::string written_by(std::string_view text) {
  std::vector<std::string> names;
  const auto written = written_registers(parse_instruction(text));
  for (const auto reg : written.value()) names.push_back(to_string(reg));
  return join(names, " ");
}

TEST_CASE("Blackwell's instructions write only their own results", "[sass]") {
  CHECK(written_by("LDTM.x4 R4, tmem[UR4]") == "R4 R5 R6 R7");
  CHECK(written_by("LDTM.16dp128bit.x2 R4, tmem[UR4]") == "R4 R5 R6 R7");
  CHECK(written_by("UTCATOMSWS.FIND_AND_SET.ALIGN UP0, UR5, UR5") == "UP0 UR5");
  CHECK(written_by("UGETNEXTWORKID.SELFCAST [UR4], [UR5]").empty());
  CHECK(written_by("UMEMSETS.64 [UR4], URZ, UR5").empty());
  CHECK(written_by("FFMA2 R2, R2.F32x2.HI_LO, R4.F32x2.HI_LO, R6.F32x2.HI_LO") == "R2 R3");
  for (const auto* const name : {"FFMA2", "FADD2", "FMUL2"})
    CHECK((find_opcode(name).is_work && find_opcode(name).is_simple));
  CHECK(find_opcode("IADD").is_simple);
}

}  // namespace
}  // namespace warpsight::sass
