#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/text.hpp"
#include "debugger/session/written_registers.hpp"
#include "tests/support/debugging.hpp"

namespace warpsight::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

sass::Function function_of(const std::vector<std::string_view>& lines) {
  sass::Function function{.symbol = {.size = lines.size() * sass::instruction_size}};
  for (const auto line : lines)
    function.instructions.push_back(
        sass::parse_instruction(line, function.instructions.size() * sass::instruction_size));
  function.flow = sass::ControlFlow(function.instructions);
  return function;
}

TEST_CASE("the registers that a line wrote are typed by its instructions", "[session][step]") {
  const auto function = function_of({"IMAD.WIDE R2, R0, 0x4, R2", "LDG.E R4, desc[UR4][R2.64]", "IADD3 R0, R0, 0x0, RZ",
                                     "@P1 MOV R6, 0x7", "FSETP.GT.AND P0, PT, R4, RZ, PT", "FMUL R5, R4, R4", "EXIT"});
  RegisterChange change{.before = {3, 0, 0x1000, 0x7f00, 0, 0, 7, 0},
                        .after = {3, 0, 0x100c, 0x7f00, 0x3f000000, 0, 7, 1}};
  for (std::uint32_t index = 0; index < 7; ++index) change.names.push_back({RegisterClass::general, index});
  change.names.push_back({RegisterClass::predicate, 0});
  // R0 was written with the value that it had. Nothing shows whether the guarded move to R6 ran.
  CHECK(describe(written_registers(function, {0x0, 0x20, 0x50}, change)) ==
        "R2:R3 = 0x7f000000100c, R4 = 0.5, R0 = 3, P0 = true");
  // Without the code, only the changes are known.
  CHECK(describe(written_registers({}, {0x0, 0x50}, change)) == "P0 = true, R4 = 0x3f000000, R2 = 4108");
}

TEST_CASE("steps stay in the user's own files", "[session][step][gpu]") {
  REQUIRE_GPU();
  const auto build = GENERATE(Build::debug, Build::optimised);
  Debugging gpu(cuda_program("tests/nan/jobs/chain.cu", build));
  gpu.run(build == Build::debug ? "tbreak chain.cu:27" : "tbreak chain.cu:26");
  gpu.run("run");
  CHECK_THAT(gpu.run("info args"), ContainsSubstring("z = 0x"));
  const auto thread = gpu.session.focus();
  std::string printed;
  for (int step = 0; step < (build == Build::debug ? 2 : 10); ++step) {
    printed += gpu.run("step");
    CHECK(base_name(gpu.session.stop()->place.file) == "chain.cu");
    CHECK(gpu.session.focus() == thread);
  }
  CHECK_THAT(printed, ContainsSubstring(build == Build::debug ? "Silu::operator() at chain.cu:20" : "Line 27 wrote R"));
}

}  // namespace
}  // namespace warpsight::testing
