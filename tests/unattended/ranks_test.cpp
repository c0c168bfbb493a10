// Hangs across processes, with real processes and a stand-in for the driver and for torch.distributed.

#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/unattended/runs.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

// Ranks 0 and 2 wait at train.py:6 until rank 1 has come there. At line 5, rank 1 does `detour` first.
struct ThreeRanks {
  explicit ThreeRanks(const std::string& detour) {
    create_directories(folder / "site-packages/torch/distributed");
    write_file_atomically(folder / "site-packages/torch/distributed/distributed_c10d.py", R"(import os, time
def all_reduce():
    open("joined" + os.environ["RANK"], "w").close()
    while not os.path.exists("joined1"):
        time.sleep(0.1)
)");
    write_cuda_script(folder / "train.py", fmt::format(R"(import queue, sys, threading, time
sys.path.insert(0, os.path.abspath("site-packages"))
from torch.distributed.distributed_c10d import all_reduce
if os.environ["RANK"] == "1": {}
all_reduce()
)",
                                                       detour));
  }

  Invocation run(const Words& flags, const std::string& ranks = "0 1 2") const {
    return run_of(flags,
                  {"sh", "-c", "for rank in " + ranks + "; do RANK=$rank WORLD_SIZE=3 python3 train.py & done; wait"},
                  folder.path());
  }

  TemporaryFolder folder;
};

constexpr const char* rank_1_is_missing =
    "Hang: ranks 0 and 2 wait in all-reduce at train.py:6; rank 1 is at train.py:5 and never joined";

}  // namespace

TEST_CASE("a rank that never joins is named, and the job is ended", "[run][ranks]") {
  const ThreeRanks job("queue.Queue().get()");
  const auto result = run_to_end(job.run({"--hang-after", "1s", "--report", "r.json", "--dump", "gpu.core"}));
  INFO(result.errors);
  REQUIRE(result.status.code == 70);
  CHECK_THAT(result.output, ContainsSubstring(rank_1_is_missing) && ContainsSubstring("queue.Queue().get()"));
  const auto report = nlohmann::json::parse(read_file(job.folder / "r.json"))["reports"].at(0);
  CHECK(report["causes"][0]["id"] == "rank_missing");
  REQUIRE(report["processes"].size() == 3);
  CHECK(report["processes"][0]["rank"] == 1);
  CHECK(report["processes"][0]["suspect"] == true);
  CHECK(report["processes"][0]["gpu"] == "idle");
  CHECK(report["processes"][1]["suspect"] == false);
  CHECK(run_warpsight({"explain", job.folder / "gpu.evidence"}).output == result.output.substr(1));
}

TEST_CASE("a rank that is only slow is waited for", "[run][ranks]") {
  const std::string detour = GENERATE(
      "time.sleep(2.5)", "batches = queue.Queue(); threading.Timer(2.5, batches.put, [1]).start(); batches.get()",
      "os.system('sleep 2.5')");
  const ThreeRanks job(detour);
  const auto result = run_to_end(job.run({"--hang-after", "0.5s"}));
  INFO(detour << '\n' << result.output << result.errors);
  CHECK(result.status.success());
  CHECK(result.output.empty());
}

TEST_CASE("ranks on several machines are judged together by their evidence", "[run][ranks]") {
  const ThreeRanks job("queue.Queue().get()");
  create_directory(job.folder / "dumps");
  const auto first = start_process(job.run({"--hang-after", "0.5s", "--dump", "dumps/a.core"}, "0 2"), {});
  const auto second = start_process(job.run({"--hang-after", "0.5s", "--dump", "dumps/b.core"}, "1"), {});
  const auto explained = [&] { return run_warpsight({"explain", job.folder / "dumps"}).output; };
  for (int tries = 0; tries < 100 && !contains(explained(), rank_1_is_missing); ++tries) {
    sleep_for(std::chrono::milliseconds(500));
  }
  CHECK_THAT(explained(), ContainsSubstring(rank_1_is_missing));
  // Neither machine can tell by itself that the other isn't merely slow.
  CHECK(!first->exited().ready());
  CHECK(!second->exited().ready());
  CHECK_THAT(run_warpsight({"explain", job.folder / "dumps/a.evidence"}).output,
             ContainsSubstring("Slow or hung") && ContainsSubstring("Nothing is known here of rank 1"));

  const auto live = run_warpsight(
      {"explain", "--pid", std::to_string(first->id().value()), "--pid", std::to_string(second->id().value())});
  CHECK_THAT(live.output, ContainsSubstring(rank_1_is_missing));
}

TEST_CASE("a job with an idle GPU is told of, and runs on", "[run][ranks]") {
  const TemporaryFolder folder;
  write_cuda_script(folder / "job.py", "import time\ntime.sleep(3)\n");
  const auto result = run_to_end(run_of({"--hang-after", "0.3s"}, {"python3", "job.py"}, folder.path()));
  CHECK(result.status.success());
  CHECK_THAT(result.errors, ContainsSubstring("The GPU has been idle") && ContainsSubstring("at job.py:3"));
}
