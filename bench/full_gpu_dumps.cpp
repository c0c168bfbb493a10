#include "bench/full_gpu_dumps.hpp"

#include <chrono>
#include <cstdlib>

#include "debugger/dump/find_dumps.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::bench {

void run_with_dumps(const std::string& script, const std::string& flags, const Path& folder) {
  create_directories(folder);
  const auto program = testing::cuda_program("examples/faults.cu", testing::Build::optimised);
  run_process({.arguments = {"sh", "-c", script, program},
               .environment = {{"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1"},
                               {"CUDA_COREDUMP_FILE", folder / "%p.core"},
                               {"CUDA_COREDUMP_GENERATION_FLAGS", "skip_global_memory,skip_constbank_memory" + flags}},
               .folder = folder},
              {}, std::chrono::minutes(5));
}

std::optional<Path> full_gpu_dump(const std::string& name) {
  if (const char* const folder = std::getenv("WARPSIGHT_BENCH_DUMPS")) {
    for (const auto* const suffix : {".core", ".core.zst", ".core.gz", ".core.xz"}) {
      if (Path path = Path(folder) / (name + suffix); exists(path)) return path;
    }
  }
  if (!testing::has_gpu()) return std::nullopt;
  const auto folder = testing::scratch_folder() / name;
  if (exists(folder)) return find_dumps(folder).dumps.at(0);
  if (name == "full_fault_O") {
    run_with_dumps(R"("$0" full_fault)", ",skip_local_memory", folder);
  } else {
    run_with_dumps(R"(CUDA_ENABLE_USER_TRIGGERED_COREDUMP=1 CUDA_COREDUMP_PIPE=$PWD/pipe "$0" full_hang |
                      { read -r _; sleep 1; dd if=/dev/zero of=pipe bs=1M count=1; cat; })",
                   "", folder);
  }
  return find_dumps(folder).dumps.at(0);
}

}  // namespace warpsight::bench
