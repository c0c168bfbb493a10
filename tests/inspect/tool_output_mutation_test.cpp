#include <catch2/catch_test_macros.hpp>
#include <random>

#include "fuzz/tool_output.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;
using namespace warpsight::testing;

namespace {

void survives_damage(std::size_t (*read)(std::string_view), const std::string& sample) {
  REQUIRE(read(sample) > 0);
  std::mt19937 random(7);
  for (int round = 0; round < 60; ++round) {
    auto bytes = sample;
    for (int change = 0; change < 4; ++change) {
      const auto at = random() % bytes.size();
      switch (random() % 4) {
        case 0: bytes[at] = static_cast<char>(random()); break;
        case 1: bytes.erase(at + 1, random() % 40); break;
        case 2: bytes.insert(at, sample.substr(random() % sample.size(), random() % 40)); break;
        default: bytes.replace(at, 4, "\xff\xff\xff\xff"); break;
      }
    }
    if (round % 5 == 0) bytes.resize(random() % bytes.size());
    CHECK_NOTHROW(read(bytes));
  }
}

}  // namespace

TEST_CASE("damaged output of the toolkit's programs is survived", "[inspect][profile][run]") {
  const auto source = "tests/data/programs/resources.cu";
  const auto object = cuda_program(source, Build::optimised, {"-c", "-gencode", "arch=compute_80,code=sm_80"});
  const auto fatbin = cuda_program(source, Build::release, {"-fatbin", "-gencode", "arch=compute_80,code=compute_80"});
  const auto cubin = cuda_program(source, Build::release, {"-cubin", "-arch=sm_90a"});
  const auto cuobjdump = local_machine()->require_tool("cuobjdump");
  survives_damage(fuzz::read_code_listings, run_process({{cuobjdump, "-res-usage", object}}).output);
  survives_damage(fuzz::read_code_listings, run_process({{cuobjdump, "-ptx", fatbin}}).output);
  survives_damage(fuzz::read_code_containers, read_file(object));
  survives_damage(fuzz::read_code_containers, read_file(cubin));
  survives_damage(fuzz::read_code_containers, serialise_inventory(memory_store({read_file(cubin)})->list({})));
  survives_damage(fuzz::read_profiles, read_file(project_file("tests/data/ncu/saxpy.csv")));
  survives_damage(fuzz::read_job_evidence, read_file(project_file("tests/data/sanitizer/wild_read.xml")));
}
