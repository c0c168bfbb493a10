#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "debugger/machine/machine.hpp"
#include "tests/unattended/runs.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("run passes input, output and the status through", "[run]") {
  const auto where = EITHER_MACHINE;
  const std::string input("in\0put\xff\n", 8);
  const auto result =
      run_to_end(run_of(where, {"sh", "-c", "cat; printf '%s' \"$1\" >&2; exit 3", "sh", "--a b"}), input);
  CHECK(result.output == input);
  CHECK(result.errors == "--a b");
  CHECK(result.status.code == 3);
  CHECK(run_to_end(run_of(where, {"sh", "-c", "kill -TERM $$"})).status.code == 128 + SIGTERM);
}

TEST_CASE("a clean run is never called proof", "[run]") {
  const TemporaryFolder folder;
  const auto result =
      run_to_end(run_of({"--report", "r.json", "--hang-after", "0.1"}, {"sleep", "0.6"}, folder.path()));
  CHECK(result.status.success());
  CHECK(result.output.empty());
  CHECK_THAT(result.errors, ContainsSubstring("no proof") && ContainsSubstring("--thorough"));
  CHECK(nlohmann::json::parse(read_file(folder / "r.json"))["reports"].empty());
}

TEST_CASE("run's own failures are 125, and come before the job", "[run]") {
  const TemporaryFolder folder;
  for (const auto& flags : std::vector<Words>{{"--hang-after", "soon"},
                                              {"--hang-after", "0"},
                                              {"--report", "/no/such/folder/r.json"},
                                              {"--dump", "."},
                                              {"--error-exitcode", "256"},
                                              {"--thorough", "--hang-after", "1s"},
                                              {"--races", "--hang-after", "1s"},
                                              {"--races", "--thorough"},
                                              {"--no-such-flag"}}) {
    INFO(shell_join(flags));
    CHECK(run_to_end(run_of(flags, {"touch", "ran"}, folder.path())).status.code == 125);
  }
  CHECK(!exists(folder / "ran"));
  const auto missing = run_to_end(run_of(EITHER_MACHINE, {"./no-such-program"}));
  CHECK(missing.status.code == 125);
  CHECK_THAT(missing.errors, ContainsSubstring("no-such-program"));
}

TEST_CASE("run passes signals on", "[run]") {
  const auto where = EITHER_MACHINE;
  const int number = GENERATE(SIGINT, SIGTERM, SIGUSR1);
  const StartedRun run(
      run_of(where, {"sh", "-c", fmt::format("trap 'exit 9' {}; echo; while :; do sleep 0.05; done", number)}));
  run.process->signal(number);
  REQUIRE(run.process->exited().wait_for(1min));
  CHECK(run.process->exited().get().code == 9);
}

TEST_CASE("run leaves nothing running", "[run]") {
  const auto* const daemon = R"(setsid sh -c 'trap "" TERM; echo $$; exec sleep 600' & )";
  SECTION("after the command's end") {
    const auto result = run_to_end(run_of(EITHER_MACHINE, {"sh", "-c", daemon + std::string("sleep 0.2")}));
    CHECK(result.status.success());
    CHECK(!still_runs(result.output));
  }
  SECTION("when it is killed itself") {
    const StartedRun run(run_of({}, {"sh", "-c", daemon + std::string("wait")}));
    run.process->signal(SIGKILL);
    for (int tries = 0; tries < 600 && still_runs(run.output); ++tries) sleep_for(50ms);
    CHECK(!still_runs(run.output));
  }
}

TEST_CASE("the command has run's terminal, and gets one Ctrl-C", "[run]") {
  const auto where = EITHER_MACHINE;
  std::string screen;
  const auto terminal = local_machine()->open_terminal([&](std::string_view bytes) { screen += bytes; });
  auto invocation =
      run_of(where, {"sh", "-c", R"(trap 'n=x$n' INT; [ -t 1 ] && echo ready; read -r line; echo "got $line"
                                                  while [ -z "$n" ]; do sleep 0.05; done; sleep 0.3; echo "count $n.")"});
  invocation.arguments.insert(invocation.arguments.begin(),
                              {"sh", "-c", R"(exec setsid -wc "$@" <>"$0" >&0 2>&0)", terminal->path()});
  const auto process = start_process(invocation, {});
  const auto await = [&](std::string_view text) {
    for (int tries = 0; tries < 1200 && !contains(screen, text); ++tries) sleep_for(50ms);
    REQUIRE_THAT(screen, ContainsSubstring(std::string(text)));
  };
  await("ready");
  terminal->write("typed\n");
  await("got typed");
  terminal->write("\x03");
  await("count x.");
  CHECK(process->exited().get().success());
}

TEST_CASE("run explains the dumps of every process, and keeps them", "[run]") {
  const TemporaryFolder folder;
  auto flags = EITHER_MACHINE;
  flags.insert(flags.end(), {"--report", "r.json", "--dump", "gpu.core"});
  const auto script =
      fmt::format("ulimit -c 0; {0} & {0} & {1}; wait", faults_like("wild_read_O"), faults_like("trap_O"));
  const auto result = run_to_end(run_of(flags, {"sh", "-c", script}, folder.path()));
  INFO(result.errors);
  CHECK(result.status.code == 70);
  CHECK_THAT(result.output, ContainsSubstring("block (5,0,0) thread (41,0,0)"));
  const auto document = nlohmann::json::parse(read_file(folder / "r.json"));
  REQUIRE(document["clusters"].size() == 2);
  CHECK(document["clusters"][0]["signature"] == "illegal_address wild_read faults.cu:39");
  CHECK(document["reports"][0]["source"] == "gpu.core");
  for (const auto& source : document["clusters"][0]["sources"]) {
    CHECK(read_file(folder / source.get<std::string>()) == read_file(dump("wild_read_O")));
  }
  CHECK(status(folder / "gpu.core").permissions() ==
        (std::filesystem::perms::owner_read | std::filesystem::perms::owner_write));
}

TEST_CASE("a dump that can't be read still fails the job", "[run]") {
  const TemporaryFolder folder;
  const auto result =
      run_to_end(run_of({"--error-exitcode", "9", "--report", "r.json"},
                        {"sh", "-c", "ulimit -c 0; " + faults_like("truncated") + "; true"}, folder.path()));
  CHECK(result.status.code == 9);
  CHECK_THAT(result.errors, ContainsSubstring("had a GPU fault") && !ContainsSubstring("no proof"));
  CHECK(nlohmann::json::parse(read_file(folder / "r.json"))["errors"].size() == 1);
}

TEST_CASE("run never lets the driver swallow a fault", "[run]") {
  auto invocation = run_of({}, {"sh", "-c", "echo $CUDA_COREDUMP_GENERATION_FLAGS"});
  invocation.environment = {{"CUDA_COREDUMP_GENERATION_FLAGS", "skip_abort,skip_global_memory"}};
  CHECK(run_to_end(invocation).output == "skip_global_memory,skip_constbank_memory\n");
}

TEST_CASE("a Python job's stack is in its report, and its own sitecustomize still loads", "[run]") {
  if (!local_machine()->find_tool("python3")) SKIP("needs python3");
  const TemporaryFolder folder;
  write_file_atomically(folder / "sitecustomize.py", "print('customised', flush=True)\n");
  write_file_atomically(folder / "job.py", fmt::format(R"(import os, resource, shutil
def step():
    shutil.copy("{}", os.environ["CUDA_COREDUMP_FILE"].replace("%p", str(os.getpid())))
    os.abort()
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
step()
)",
                                                       dump("wild_read_O").string()));
  const bool blocking = GENERATE(false, true);
  auto invocation = run_of({"--report", "r.json"}, {"python3", "job.py"}, folder.path());
  invocation.environment = {{"PYTHONPATH", folder.path()}, {"CUDA_LAUNCH_BLOCKING", blocking ? "1" : "0"}};
  CHECK_THAT(run_to_end(invocation).output, ContainsSubstring("customised") && ContainsSubstring("job.py:4 in step"));
  const auto site = nlohmann::json::parse(read_file(folder / "r.json"))["reports"][0]["launch_site"];
  CHECK(site[blocking ? "python_frames" : "python_main_thread"].size() == 2);
  CHECK(site[blocking ? "python_main_thread" : "python_frames"].empty());
}

TEST_CASE("run explains real faults and hangs", "[run][gpu]") {
  REQUIRE_GPU();
  const TemporaryFolder folder;
  const auto cause_of = [&](Words flags, const Words& command) {
    flags.insert(flags.end(), {"--report", "r.json"});
    const auto result = run_to_end(run_of(flags, command, folder.path()));
    INFO(result.output << result.errors);
    REQUIRE(result.status.code == 70);
    return nlohmann::json::parse(read_file(folder / "r.json"))["clusters"][0]["signature"].get<std::string>();
  };
  const auto built = [](const char* source) { return cuda_program(source, Build::optimised).string(); };
  CHECK(cause_of({}, {built("examples/faults.cu"), "wild_read"}) == "illegal_address wild_read faults.cu:39");
  CHECK(cause_of({"--thorough"}, {built("examples/stores.cu"), "then_exit"}) ==
        "illegal_address then_exit stores.cu:9");
  CHECK(cause_of({"--hang-after", "1s"}, {built("examples/pipeline.cu")}).starts_with("hang pipeline"));
  const auto matmul = built("examples/matmul.cu");
  CHECK(cause_of({}, {matmul, "tile"}).ends_with(" matmul.cu:24"));
  CHECK(cause_of({"--thorough"}, {matmul, "load"}).ends_with(" matmul.cu:22"));
  CHECK(cause_of({"--thorough"}, {matmul, "store"}).ends_with(" matmul.cu:27"));
  const auto barriers = built("examples/barriers.cu");
  CHECK(cause_of({"--races"}, {barriers, "race"}) == "race race barriers.cu:14");
  CHECK(cause_of({"--races", "--via", "env"}, {barriers, "branch"}) == "race branch barriers.cu:37");
  CHECK(cause_of({"--hang-after", "1s"}, {barriers, "hang"}) == "hang hang barriers.cu:51");
  CHECK(run_to_end(run_of({"--races"}, {barriers, "sound"})).status.success());
}

TEST_CASE("a fault that is caught live names its launch, and --debug opens on it", "[run][gpu]") {
  REQUIRE_GPU();
  const TemporaryFolder folder;
  const auto program = cuda_program("examples/faults.cu", Build::optimised);
  const auto result = run_to_end(
      run_of({"--report", "r.json", "--debug", "--batch", "-ex", "launches"}, {program, "wild_read"}, folder.path()));
  INFO(result.output << result.errors);
  REQUIRE(result.status.code == 70);
  CHECK_THAT(result.output, ContainsSubstring("[Focus:"));
  CHECK_THAT(result.output + result.errors, !ContainsSubstring("no history"));
  auto live = nlohmann::json::parse(read_file(folder / "r.json"))["reports"].at(0);
  CHECK(live["launch_site"]["number"] == 1);
  CHECK(live["culprit"]["certainty"] == "proven");
  const auto saved = run_warpsight({"explain", "--json", folder / live["source"].get<std::string>()}).output;
  for (const auto* const field : {"summary", "evidence", "launch_site", "causes"}) {
    CHECK(nlohmann::json::parse(saved)["reports"][0][field] == live[field]);
  }
}

TEST_CASE("a busy job is not taken for a hung one", "[run][gpu]") {
  REQUIRE_GPU();
  const std::string workload = GENERATE("short", "queued", "graphs", "waits", "slow");
  const auto program = cuda_program("tests/data/programs/workloads.cu", Build::optimised);
  const auto result = run_to_end(run_of({"--hang-after", "1.5s"}, {program, workload, "5"}));
  INFO(workload << result.output << result.errors);
  CHECK(result.status.success());
  CHECK(contains(result.errors, "seemed stuck") == (workload == "slow"));
}
