#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "debugger/model/report.hpp"
#include "debugger/session/machine_state.hpp"
#include "tests/support/cuda_gdb_release.hpp"
#include "tests/support/debugging.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("the focus moves by either set of coordinates, and never to a bad one", "[session]") {
  Debugging gpu(dump("diverge_G"));
  gpu.run("cuda block (0,0,0) thread (5,2,0)");
  CHECK(gpu.run("print tid") == "$1 = 21\n");
  CHECK(gpu.run("cuda device sm warp lane block thread") ==
        "block (0,0,0), thread (5,2,0), device 0, sm 128, warp 0, lane 21\n");
  const auto before = gpu.session.focus();
  CHECK_THAT(gpu.refusal("cuda thread 8"), ContainsSubstring("(0,0,0) to (7,7,0)"));
  CHECK_THAT(gpu.refusal("cuda block (0,2)"), ContainsSubstring("(0,0,0) to (1,1,0)"));
  CHECK_THAT(gpu.refusal("cuda lane 32"), ContainsSubstring("0..31"));
  CHECK_THAT(gpu.refusal("cuda warp 2"), ContainsSubstring("0..1"));
  CHECK_THAT(gpu.refusal("cuda sm 3"), ContainsSubstring("124..130 by 2"));
  CHECK_THAT(gpu.refusal("cuda device 1"), ContainsSubstring("Devices that do: 0"));
  CHECK_THAT(gpu.refusal("cuda blok 1"), ContainsSubstring("not a coordinate"));
  CHECK(gpu.session.focus() == before);
  gpu.run("cuda warp 1 lane 3");
  CHECK(gpu.run("p tid") == "$2 = 35\n");

  gpu.run("define hop\ncuda thread (1,1,0)\nend");
  gpu.run("print -block tid");
  gpu.run("hop");
  CHECK(gpu.session.gpu_focus().thread == ThreadIndex{1, 1, 0});
}

TEST_CASE("values are shown across a warp and a block", "[session]") {
  Debugging gpu(dump("diverge_G"));
  gpu.run("cuda block 0 thread 0");
  CHECK_THAT(gpu.run("print -lanes ratio"),
             ContainsSubstring("0..20, 22..31: 1\n") && ContainsSubstring("NaN: thread (5,2,0)"));
  CHECK_THAT(gpu.run("p -block tid + 672"), ContainsSubstring("0..63: 672..735\n"));
  CHECK_THAT(gpu.run("p -block (@shared float&)tile[tid]"), ContainsSubstring("0..63: 0..63\n"));
  CHECK_THAT(gpu.run("p -block tid == 40"), ContainsSubstring("the odd one out: thread (0,5,0)"));
  CHECK_THAT(gpu.run("p -block tid % 8"), ContainsSubstring("4..60 by 8: 4  (x = 4)\n"));
  CHECK_THAT(gpu.run("p -block tid / 8"), ContainsSubstring("24..31: 3  (y = 3)\n"));
  for (const auto* const print : {"print tile[100000]", "print -lanes tile[100000]", "display tile[100000]"})
    CHECK(gpu.refusal(print) == "Can't read shared memory at 0x61e80: it is out of range, or not mapped.");
  CHECK_THAT(gpu.refusal("print -lanes tid = 1"), ContainsSubstring("change every thread"));
  CHECK_THAT(gpu.refusal("print -lanes nothing"), ContainsSubstring("No symbol"));
  gpu.run("find-thread ratio != ratio && blockIdx.y == 1");
  CHECK(gpu.run("cuda block thread") == "block (0,1,0), thread (5,2,0)\n");
  CHECK_THAT(gpu.refusal("find-thread tid == 64"), ContainsSubstring("No resident thread"));
}

TEST_CASE("a kernel's reference variable shows what it refers to", "[session]") {
  if (cuda_gdb_is_before({12, 9})) SKIP("this cuda-gdb looks in local memory for what the reference refers to");
  Debugging gpu(dump("attn_G"));
  CHECK_THAT(gpu.run("display s"), ContainsSubstring("1: s = {q = {{-0.5273, -0.2617, "));
}

TEST_CASE("a lane in another call is asked in its own frame of the selected function", "[session]") {
  Debugging gpu(dump("trap_G"));
  CHECK_THAT(gpu.run("explain"), ContainsSubstring("The block's other warp 1: paused at faults.cu:23"));
  CHECK(gpu.run("print tid") == "$1 = 15\n");
  CHECK_THAT(gpu.run("print -lanes tid"), ContainsSubstring("0..31: 0..31\n"));
  CHECK_THAT(gpu.run("down"), ContainsSubstring("__trap"));
  CHECK_THAT(gpu.run("up"), ContainsSubstring("faults.cu:19"));
}

TEST_CASE("registers and memory are typed", "[session]") {
  Debugging gpu(dump("diverge_G"));
  gpu.run("cuda block 0 thread (3,4)");
  CHECK_THAT(gpu.run("info registers $R1"), ContainsSubstring("0xfffc48"));
  CHECK_THAT(gpu.run("registers -lanes -int R1"), ContainsSubstring("31  16776264"));
  // Older releases don't tell how many registers a kernel has.
  if (!cuda_gdb_is_before({12, 9})) {
    CHECK_THAT(gpu.run("info registers"), ContainsSubstring("P6") && !ContainsSubstring("R100"));
    CHECK_THAT(gpu.refusal("registers R200"), ContainsSubstring("Its last is R"));
  }
  CHECK_THAT(gpu.run("memory float[8][8] tile"), ContainsSubstring("shared") && ContainsSubstring("0x4e0:  56  57"));
  CHECK(gpu.run("memory tile") == gpu.run("memory float[8][8] tile"));
  CHECK(gpu.run("memory *(@shared float (*)[2][3])tile").ends_with("0x400:  0  1  2\n0x40c:  3  4  5\n"));
  CHECK_THAT(gpu.run("memory float[3] &p"), ContainsSubstring("local") && ContainsSubstring("35  2  3"));
  CHECK_THAT(gpu.run("memory param x64[1]"), ContainsSubstring("0x00007ffdb8000000"));
  CHECK_THAT(gpu.run("memory constant x64[1] c[0x0][0x210]"), ContainsSubstring("0x00007ffdb8000000"));
  CHECK_THAT(gpu.refusal("memory out"), ContainsSubstring("dump was taken without it"));
}

TEST_CASE("source is listed as in gdb, and a missing file names the cure", "[session]") {
  Debugging gpu(dump("diverge_G"));
  CHECK_THAT(gpu.run("list"), ContainsSubstring("90 =>"));
  CHECK(gpu.run(gpu.interpreter.repetition()).starts_with("95\t"));
  CHECK_THAT(gpu.run("l gather"), ContainsSubstring("37\t__device__ float gather"));
  CHECK(gpu.run("list faults.cu:8,8") == "8\t__global__ void hello(int* out) {\n");
  CHECK_THAT(gpu.refusal("list elsewhere.cu:1"), ContainsSubstring("--source-map"));
  CHECK_THAT(gpu.run("disas"), ContainsSubstring("BAR.SYNC"));
  CHECK_THAT(gpu.run("info cuda kernels"), ContainsSubstring("diverge"));
  CHECK_THAT(gpu.refusal("continue"), ContainsSubstring("A dump can't run"));
}

TEST_CASE("a fault's dump opens on the guilty thread, and says why it has no variables", "[session]") {
  if (cuda_gdb_is_before({12, 4})) SKIP("this cuda-gdb refuses the cubins of the packed dump");
  Debugging gpu(packed_dump("wild_read_O"));
  CHECK(gpu.run("cuda block thread") == "block (5,0,0), thread (41,0,0)\n");
  CHECK_THAT(gpu.run("bt"), ContainsSubstring("What stopped it is at faults.cu:39"));
  CHECK_THAT(gpu.refusal("print row"), ContainsSubstring("-g -G"));
}

TEST_CASE("the snapshot over MI gives the same diagnosis as the dump itself", "[session]") {
  const std::string name = GENERATE("wild_read_O", "misaligned_G", "shared_overrun_O", "trap_O", "assert_G",
                                    "stack_overflow_G", "hang_O", "pipeline_O");
  CAPTURE(name);
  const auto direct = Debugging(dump(name)).session.explain();
  const auto over_mi = Debugging(dump(name), {.read_dumps_directly = false}).session.explain();
  CHECK(over_mi->kind == direct->kind);
  CHECK(thread_to_show(*over_mi).value().block == thread_to_show(*direct).value().block);
  CHECK(thread_to_show(*over_mi).value().thread == thread_to_show(*direct).value().thread);
  if (direct->culprit) CHECK(over_mi->culprit->threads.at(0).address == direct->culprit->threads.at(0).address);
  CHECK(over_mi->frames == direct->frames);
}

TEST_CASE("without a kernel's entry, a wild call is still traced to its lane and line", "[session]") {
  const TemporaryFolder folder;
  const std::string name = "wild_call_G.light.core";
  REQUIRE(run_process({{"tar", "-xJf", project_file("tests/data/corpus.tar.xz"), "-C", folder.path(), name}})
              .status.success());
  write_file_atomically(folder / name, for_this_cuda_gdb(read_file(folder / name)));
  const auto report = Debugging(folder / name, {.read_dumps_directly = false}).session.explain();
  CHECK(report->verdict == "block (0,0,0) thread (28,0,0) jumped to where there is no code");
  CHECK(place(report->frames.at(0)) == "stops.cu:58");
}

TEST_CASE("a pseudo-register that borrows a register's name is not taken for it", "[session]") {
  const auto numbers = gdb::numbers_of_registers({"pc", "R0", "R1", "", "P0", "CC", "R1"});
  CHECK(numbers.at(*parse_register("R1")) == 2);
  CHECK(numbers.at(*parse_register("P0")) == 4);
}

TEST_CASE("a warp that has run on past its barrier is still said to be there", "[session]") {
  CHECK_THAT(Debugging(dump("early_trap_O")).run("explain"),
             ContainsSubstring("other warp 1: at, or just past, the barrier at early_trap.cu:9."));
}
