#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/support/debugging.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

Path template_kernel(Build build) { return cuda_program("tests/data/programs/template_kernel.cu", build, {"-g"}); }

}  // namespace

TEST_CASE("a template kernel's breakpoints count only the hits that were asked for", "[scripts][gpu]") {
  REQUIRE_GPU();
  Debugging gpu(template_kernel(GENERATE(Build::debug, Build::optimised)));
  CHECK_THAT(gpu.run("tbreak template_kernel.cu:13"), ContainsSubstring("pending"));
  gpu.run("run");
  CHECK(number(gpu.session.gpu_focus().grid) == 1);
  CHECK(gpu.session.breakpoints().empty());

  CHECK_THAT(gpu.run("break launch scale"), ContainsSubstring("already queued"));
  gpu.run("commands\nsilent\nprint blockDim.x\nend");
  gpu.run("ignore 2 1");
  CHECK(gpu.run("run") == "$1 = 64\n");
  CHECK(number(gpu.session.gpu_focus().grid) == 2);
  gpu.run("continue 2");
  CHECK(number(gpu.session.gpu_focus().grid) == 4);

  gpu.run("delete");
  gpu.run("break template_kernel.cu:13 thread 35");
  gpu.run("commands\nprint threadIdx.x\nend");
  gpu.run("ignore 3 1");
  CHECK_THAT(gpu.run("continue"), ContainsSubstring(" = 35"));
  CHECK(gpu.session.breakpoints().at(0).hits == 2);
  gpu.run("continue 2");
  CHECK(gpu.session.breakpoints().at(0).hits == 4);
  CHECK(gpu.session.gpu_focus().thread.x == 35);
}

TEST_CASE("a variable that a thread has not set yet is no match", "[scripts][gpu]") {
  REQUIRE_GPU();
  Debugging gpu(template_kernel(Build::debug));
  gpu.run("break template_kernel.cu:13");
  gpu.run("run slow");
  CHECK_THAT(gpu.refusal("find-thread factor != 1"), ContainsSubstring("32 more: factor is not set yet at line 12"));
  CHECK_THAT(gpu.run("print -block factor"), ContainsSubstring("not set yet"));
  CHECK_THAT(gpu.refusal("break template_kernel.cu:12 if nosuch"), ContainsSubstring("unknown"));
}
