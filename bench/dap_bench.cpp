// `warpsight dap`, as an editor meets it.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "bench/bench.hpp"
#include "bench/full_gpu_dumps.hpp"
#include "tests/support/dap_client.hpp"
#include "tests/support/debugging.hpp"

namespace warpsight {
namespace {

using testing::DapClient;

// What VS Code sends after a stop, with one watch. It waits for each answer that the next request depends on.
void refresh_as_vs_code(DapClient& client, int thread) {
  client.ask("threads");
  const auto frame =
      client.ask("stackTrace", {{"threadId", thread}, {"startFrame", 0}, {"levels", 1}})["stackFrames"][0];
  const auto rest = client.send("stackTrace", {{"threadId", thread}, {"startFrame", 1}, {"levels", 19}});
  const auto watch =
      client.send("evaluate", {{"expression", "threadIdx.x"}, {"frameId", frame["id"]}, {"context", "watch"}});
  const auto locals = client.ask("scopes", {{"frameId", frame["id"]}})["scopes"][0];
  REQUIRE(!client.ask("variables", {{"variablesReference", locals["variablesReference"]}})["variables"].empty());
  rest.get();
  watch.get();
}

TEST_CASE("a step in an editor", "[dap][gpu]") {
  REQUIRE_GPU();
  constexpr int steps = 6;
  const std::string program = testing::faults_program(testing::Build::debug);
  double bare = 0;
  {
    testing::Debugging prompt(program);
    prompt.run("tbreak faults.cu:83 block 0 thread 0");
    prompt.run("run diverge");
    for (int step = 0; step < steps; ++step) bare += bench::seconds([&] { prompt.run("next"); });
  }
  DapClient client(
      {{"program", program}, {"args", "diverge"}, {"initCommands", {"tbreak faults.cu:83 block 0 thread 0"}}});
  client.ask("configurationDone");
  const int thread = client.event("stopped")["threadId"];
  refresh_as_vs_code(client, thread);
  const double ours = bench::seconds([&] {
    for (int step = 0; step < steps; ++step) {
      client.ask("next", {{"threadId", thread}});
      REQUIRE(client.event("stopped")["threadId"] == thread);
      refresh_as_vs_code(client, thread);
    }
  });
  bench::report_ratio("a kernel's step with VS Code's requests, against the bare step", ours * 1e3 / steps,
                      bare * 1e3 / steps, "ms", bench::at_most(1.5));
}

TEST_CASE("the threads of a full GPU's dump in an editor", "[dap]") {
  const std::string name = GENERATE("full_fault_O", "full_hang_O");
  const auto path = bench::full_gpu_dump(name);
  if (!path) SKIP(name << " needs a GPU, or WARPSIGHT_BENCH_DUMPS");
  DapClient client({{"program", *path}});
  client.ask("configurationDone");
  REQUIRE(client.event("stopped")["reason"] == "exception");
  const double time = bench::seconds([&] {
    const auto threads = client.ask("threads")["threads"];
    REQUIRE((!threads.empty() && threads.size() < 20));
    for (const auto& thread : threads) client.ask("stackTrace", {{"threadId", thread["id"]}});
  });
  bench::report_figure(name + ", an editor's threads and their stacks, from the stop", time, "s", bench::at_most(1));
}

}  // namespace
}  // namespace warpsight
