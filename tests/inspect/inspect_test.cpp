#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "debugger/inspect/binary.hpp"
#include "debugger/machine/gpus.hpp"
#include "debugger/remote/remote_machine.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;
using nlohmann::json;

namespace {

Path resources(Build build, std::string_view flags) {
  return cuda_program("tests/data/programs/resources.cu", build, shell_split(flags));
}

Path several_architectures() {
  return resources(Build::optimised,
                   "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a "
                   "-gencode arch=compute_100f,code=sm_100f -gencode arch=compute_89,code=compute_89");
}
Path debug_object() { return resources(Build::debug, "-c -gencode arch=compute_80,code=sm_80"); }
Path optimised_object() { return resources(Build::optimised, "-c -gencode arch=compute_80,code=sm_80"); }
Path ptx_only() { return resources(Build::release, "-fatbin -gencode arch=compute_80,code=compute_80"); }
Path bare_cubin() { return resources(Build::release, "-cubin -arch=sm_90a"); }

json inspected(const Path& file, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"inspect", "--json", file});
  const auto result = run_warpsight(flags);
  INFO(result.errors);
  REQUIRE(result.status.success());
  return json::parse(result.output);
}

json kernel_called(const json& document, std::string_view name) {
  for (const auto& kernel : document["kernels"]) {
    if (kernel["name"] == name) return kernel;
  }
  FAIL("no kernel " << name);
  return {};
}

json line_with(const json& listing, std::string_view start) {
  for (const auto& line : listing["lines"]) {
    if (line["text"].get<std::string>().starts_with(start)) return line;
  }
  FAIL("no line starts with " << start);
  return {};
}

void require_store_is_inlined(const json& line) {
  REQUIRE(line["frames"].size() == 2);
  CHECK(line["frames"][0]["line"] == 26);
  CHECK(line["frames"][1]["line"] == 27);
}

}  // namespace

TEST_CASE("inspect lists each kernel's builds, stripped or not", "[inspect]") {
  const auto document = inspected(several_architectures());
  CHECK(document["architectures"] == json{"sm_80", "sm_90a", "sm_100f", "compute_89"});
  CHECK(document["kernels"].size() == 6);
  const auto builds = kernel_called(document, "void tiles::reverse<64>(int*)")["builds"];
  REQUIRE(builds.size() == 4);
  CHECK(builds[0]["shared_bytes"] == 256);
  CHECK(builds[0]["registers"] > 0);
  CHECK(builds[0]["debug"] == "lines");
  CHECK(builds[3]["code"] == "ptx");
  CHECK(builds[3]["registers"].is_null());

  const auto stripped = scratch_folder() / "a stripped, renamed one";
  REQUIRE(run_process({{"strip", "-o", stripped, several_architectures()}}).status.success());
  CHECK(inspected(stripped, {"-k", "reverse"})["kernels"] ==
        inspected(several_architectures(), {"-k", "reverse"})["kernels"]);
}

TEST_CASE("inspect warns of recursion and of heavy local memory", "[inspect]") {
  const auto document = inspected(several_architectures());
  const auto recursive = kernel_called(document, "recursive(int*)");
  CHECK(recursive["warnings"][0]["kind"] == "recursion");
  CHECK_THAT(recursive["warnings"][0]["message"], ContainsSubstring("fibonacci"));
  CHECK(recursive["builds"][0]["stack_bytes"].is_null());
  CHECK(kernel_called(document, "calls_a_leaf(int*)")["warnings"].empty());
  CHECK(kernel_called(document, "big_array(int*)")["warnings"][0]["kind"] == "heavy_local_memory");
  CHECK(kernel_called(document, "big_array(int*)")["builds"][0]["stack_bytes"] == 8000);

  const auto debug = inspected(debug_object());
  CHECK(debug["kernels"].size() == 6);
  CHECK(kernel_called(debug, "recursive(int*)")["warnings"][0]["kind"] == "unknown_stack");
  CHECK(kernel_called(debug, "plain")["builds"][0]["debug"] == "full");
}

TEST_CASE("inspect says where a binary can run", "[inspect]") {
  const auto support = [](const Path& file, const std::string& gpu) {
    return inspected(file, {"--arch", gpu, "-k", "plain"})["gpus"][0]["support"];
  };
  CHECK(support(several_architectures(), "sm_86") == "native");
  CHECK(support(several_architectures(), "9.0") == "native");
  CHECK(support(several_architectures(), "sm_103") == "native");
  CHECK(support(several_architectures(), "sm_120") == "ptx");
  CHECK(support(several_architectures(), "sm_75") == "none");
  CHECK(support(ptx_only(), "sm_80") == "ptx");
  CHECK(support(bare_cubin(), "sm_100") == "none");
  CHECK_THAT(run_warpsight({"inspect", "--arch", "sm_75", ptx_only()}).output,
             ContainsSubstring("no kernel image is available"));
  const auto filtered = inspected(several_architectures(), {"--arch", "sm_86", "-k", "plain"})["kernels"];
  REQUIRE(filtered.size() == 1);
  REQUIRE(filtered[0]["builds"].size() == 1);
  CHECK(filtered[0]["builds"][0]["architecture"] == "sm_80");

  const auto gpus = parse_gpus("9.0, 535.104.05, NVIDIA H100 80GB HBM3\n", "\nCUDA Version      : 12.2\n");
  const Binary binary(local_machine(), ptx_only());
  const auto verdict = compatibility(binary.inventory(), find_kernels(binary.inventory()),
                                     {gpus.gpus.at(0).architecture.value(), gpus.gpus[0].name, gpus.cuda});
  CHECK(verdict.support == Support::driver_too_old);
  CHECK_THAT(describe(verdict), ContainsSubstring("this one is for 12.2"));
}

TEST_CASE("a cubin alone shows what cuobjdump shows of it in a fatbin", "[inspect]") {
  const auto alone = inspected(bare_cubin(), {"-k", "r"});
  const auto packed = inspected(several_architectures(), {"--arch", "sm_90", "-k", "r"});
  REQUIRE(alone["kernels"].size() == 4);
  for (const auto& kernel : alone["kernels"]) {
    auto expected = kernel_called(packed, kernel["name"].get<std::string>())["builds"][0];
    expected["debug"] = "none";
    CHECK(kernel["builds"][0] == expected);
  }
}

TEST_CASE("members of a library that share a name are kept apart, on a far machine too", "[inspect]") {
  const auto library = scratch_folder() / "libtwins.a";
  REQUIRE(run_process({{"ar", "qc", library, optimised_object(), debug_object()}}).status.success());
  Binary binary(remote::connect(remote::route_through("", "env")), library);
  const auto kernels = find_kernels(binary.inventory(), "plain");
  REQUIRE(binary.examine(kernels));
  REQUIRE(binary.inventory().units.size() == 2);
  CHECK(binary.inventory().units[0].debug == DebugLevel::lines);
  CHECK(binary.inventory().units[1].debug == DebugLevel::full);
}

TEST_CASE("SASS and PTX come with their source lines", "[inspect]") {
  const auto sass = inspected(several_architectures(), {"--sass", "plain", "--arch", "sm_90"});
  CHECK(sass["architecture"] == "sm_90a");
  require_store_is_inlined(line_with(sass, "STG"));
  require_store_is_inlined(
      line_with(inspected(several_architectures(), {"--ptx", "plain", "--arch", "sm_90"}), "st.global"));
  // With no PTX of its own, from the copy in the cubin.
  require_store_is_inlined(line_with(inspected(optimised_object(), {"--ptx", "plain"}), "st.global"));
  CHECK_THAT(run_warpsight({"inspect", "--ptx", "plain", "--arch", "sm_90", several_architectures()}).output,
             ContainsSubstring("resources.cu:26  __device__ __forceinline__ void store"));
  CHECK_THAT(run_warpsight({"inspect", "--ptx", "plain", bare_cubin()}).errors, ContainsSubstring("-lineinfo"));
  CHECK_THAT(run_warpsight({"inspect", "--sass", "plain", ptx_only()}).errors, ContainsSubstring("has no SASS"));
}

TEST_CASE("a kernel is found by as much of its name as settles it", "[inspect]") {
  const Binary binary(local_machine(), ptx_only());
  const auto& inventory = binary.inventory();
  CHECK(routine_named(inventory, "reverse<32>").name == "void tiles::reverse<32>(int*)");
  CHECK(routine_named(inventory, "leaf").mangled == "_Z12calls_a_leafPi");
  CHECK_THROWS_WITH(routine_named(inventory, "reverse"),
                    ContainsSubstring("reverse<32>") && ContainsSubstring("reverse<64>"));
  CHECK_THROWS_WITH(routine_named(inventory, "big_aray"), ContainsSubstring("Did you mean big_array?"));
}

TEST_CASE("inspect reads the cubins of a dump", "[inspect]") {
  const auto kernel =
      kernel_called(inspected(packed_dump("wild_read_O"), {"-k", "wild"}), "wild_read(float*, float const*, long*)");
  CHECK(kernel["builds"][0]["debug"] == "lines");
  CHECK(line_with(inspected(packed_dump("wild_read_O"), {"--sass", "wild_read"}), "LDG")["frames"][0]["line"] == 39);
  CHECK(!inspected(packed_dump("wild_read_O_bare"), {"--ptx", "wild_read"})["lines"].empty());
}

TEST_CASE("a listing is kept until its file changes", "[inspect]") {
  const auto file = scratch_folder() / "changing";
  write_file_atomically(file, read_file(ptx_only()));
  const auto first = serialise_inventory(Binary(local_machine(), file).inventory());
  const auto without_cuobjdump = local_machine();
  without_cuobjdump->choose_tool("cuobjdump", "/bin/false");
  CHECK(serialise_inventory(Binary(without_cuobjdump, file).inventory()) == first);
  write_file_atomically(file, read_file(debug_object()));
  CHECK_THROWS_WITH(Binary(without_cuobjdump, file), ContainsSubstring("Can't read the GPU code"));
  CHECK(Binary(local_machine(), file).inventory().units.at(0).kind == CodeKind::sass);
}

TEST_CASE("inspect tells a file with no GPU code from one that it can't read", "[inspect]") {
  CHECK(inspected("/bin/sh")["kernels"].empty());
  CHECK_THAT(run_warpsight({"inspect", "/bin/sh"}).output, ContainsSubstring("no GPU code"));
  const auto cut = scratch_folder() / "cut.cubin";
  write_file_atomically(cut, read_file(bare_cubin()).substr(0, 500));
  const auto cut_program = scratch_folder() / "cut_program";
  write_file_atomically(cut_program, read_file(several_architectures()).substr(0, 100'000));
  for (const auto& bad :
       {project_file("examples/faults.cu"), Path("/no/such/file"), scratch_folder(), cut, cut_program}) {
    const auto result = run_warpsight({"inspect", bad});
    CHECK(result.status.code == 2);
    CHECK_THAT(result.errors, ContainsSubstring(bad.string()));
  }
}

TEST_CASE("an object for link-time optimisation is not said to hold no GPU code", "[inspect]") {
  const auto object = cuda_program("tests/data/programs/resources.cu", Build::release, {"-dc", "-arch=lto_90"});
  CHECK(inspected(object)["lto_architectures"] == nlohmann::json::array({"lto_90"}));
  CHECK_THAT(run_warpsight({"inspect", object}).output, ContainsSubstring("link-time optimisation (lto_90)"));
}

TEST_CASE("inspect and profile are commands of a session", "[inspect]") {
  const auto listing =
      run_warpsight({"--batch", "-ex", "inspect -k saxpy", "-ex", "inspect --ptx=wild_read", dump("wild_read_O")});
  CHECK_THAT(listing.output, ContainsSubstring("lines  saxpy(int") && ContainsSubstring("ld.global.f32"));
  const auto profile = run_warpsight({"--batch", "-ex", "profile --host", "--args", "/bin/echo", "two words"});
  CHECK_THAT(profile.output, ContainsSubstring("two words") && ContainsSubstring("L1 HIT RATE"));
}
