#pragma once

// What tests and benchmarks run on. Paths are found from the test program's own, so that a build can travel.

#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/process.hpp"

namespace warpsight::testing {

// "examples/faults.cu"
Path project_file(const Path& relative);
Path warpsight_program();

// Lasts for this run of the tests.
const Path& scratch_folder();
// Points XDG_CACHE_HOME and XDG_STATE_HOME into the scratch folder.
void isolate_user_folders();

// tests/data/dumps/NAME.core.xz, and an unpacked copy of it with the example sources beside it.
Path packed_dump(const std::string& name);
Path dump(const std::string& name);

bool has_gpu();

enum class Build {
  debug,      // -g -G
  optimised,  // -O3 -lineinfo
  release,    // -O3
};

// Compiled with this machine's nvcc, for its GPU or else sm_90, and kept in the build folder until the source changes.
Path cuda_program(const Path& source, Build build, const std::vector<std::string>& flags = {});
// The same with g++, for a program with no GPU code.
Path host_program(const Path& source, const std::vector<std::string>& flags = {"-g", "-O0"});

// Runs the built program with a generous time limit.
ProcessResult run_warpsight(std::vector<std::string> arguments, std::string_view input = {});

}  // namespace warpsight::testing

// Starts a test that needs a GPU. Tag such tests [gpu].
#define REQUIRE_GPU() \
  if (!::warpsight::testing::has_gpu()) SKIP("needs a GPU")
