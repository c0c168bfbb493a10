// `explain` beside cuda-gdb. WARPSIGHT_BENCH_RANKS names a folder of small dumps from separate runs of one program,
// for a machine with no GPU to make them.

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "bench/bench.hpp"
#include "bench/full_gpu_dumps.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/dump/find_dumps.hpp"
#include "debugger/machine/machine.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight {
namespace {

struct ProgramCost {
  double seconds = 1e9;
  double megabytes = 0;  // The peak of the largest process, children included.
  std::string output;
};

ProgramCost cost_of(std::vector<std::string> command) {
  const auto output = testing::scratch_folder() / "explain_bench.out";
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (auto& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  rusage usage{};
  const double seconds = bench::seconds([&] {
    pid_t child = 0;
    int status = 0;
    REQUIRE(posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0);
    REQUIRE(wait4(child, &status, 0, &usage) == child);
  });
  posix_spawn_file_actions_destroy(&actions);
  return {seconds, static_cast<double>(usage.ru_maxrss) / 1024, read_file(output)};
}

ProgramCost best_of_three(const std::function<ProgramCost()>& run) {
  ProgramCost best;
  for (int round = 0; round < 3; ++round) {
    if (auto cost = run(); cost.seconds < best.seconds) best = std::move(cost);
  }
  return best;
}

ProgramCost explain_with_cache(const Path& cache, const Path& input) {
  return cost_of({"env", "XDG_CACHE_HOME=" + cache.string(), testing::warpsight_program(), "explain", input});
}

ProgramCost explain_cold(const Path& input) {
  return best_of_three([&] { return explain_with_cache(TemporaryFolder().path(), input); });
}

TEST_CASE("explain on the dump of a full GPU", "[explain]") {
  const std::string name = GENERATE("full_fault_O", "full_hang_O");
  const auto path = bench::full_gpu_dump(name);
  if (!path) SKIP(name << " needs a GPU, or WARPSIGHT_BENCH_DUMPS");
  const PlainDump dump(*path);
  const bool hung = name == "full_hang_O";

  const auto baseline = best_of_three([&] {
    return cost_of({local_machine()->require_tool("cuda-gdb"), "-nx", "-q", "-batch", "-ex",
                    "target cudacore " + dump.path().string(), "-ex", "bt", "-ex", hung ? "x/i $pc" : "x/i $errorpc"});
  });
  REQUIRE(contains(baseline.output, "full<<<"));
  const auto cold = explain_cold(dump.path());
  const TemporaryFolder cache;
  explain_with_cache(cache.path(), dump.path());
  const auto warm = best_of_three([&] { return explain_with_cache(cache.path(), dump.path()); });
  for (const auto* const cost : {&cold, &warm})
    REQUIRE(contains(cost->output, hung ? "faults.cu:105" : "thread (613,0,0)"));

  bench::report_speedup(name + ", cold cache, against cuda-gdb", cold.seconds, baseline.seconds, "s",
                        bench::at_least(4));
  bench::report_speedup(name + ", warm cache, against cuda-gdb", warm.seconds, baseline.seconds, "s",
                        bench::at_least(30));
  bench::report_ratio(name + ", peak memory, against cuda-gdb", cold.megabytes, baseline.megabytes, "MB",
                      bench::at_most(0.25));
}

TEST_CASE("explain on the dumps of many ranks", "[explain]") {
  const char* const given = std::getenv("WARPSIGHT_BENCH_RANKS");
  if (given == nullptr && !testing::has_gpu()) SKIP("100 dumps need a GPU, or WARPSIGHT_BENCH_RANKS");
  const Path folder = given != nullptr ? Path(given) : testing::scratch_folder() / "ranks";
  if (given == nullptr)
    bench::run_with_dumps(R"(seq 100 | xargs -P 16 -n 1 sh -c '"$0" wild_read; true' "$0")", "", folder);
  const auto dumps = find_dumps(folder).dumps;
  REQUIRE(dumps.size() > 1);

  const auto one = explain_cold(dumps.front());
  const auto all = explain_cold(folder);
  REQUIRE(all.output.starts_with(fmt::format("{} dumps, 1 cause\n", dumps.size())));
  bench::report_ratio(fmt::format("{} dumps from separate runs against one, cold cache", dumps.size()), all.seconds,
                      one.seconds, "s", bench::at_most(3));
}

}  // namespace
}  // namespace warpsight
