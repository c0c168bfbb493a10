// The history in a session, under the real cuda-gdb.

#include <catch2/catch_test_macros.hpp>

#include "base/text.hpp"
#include "tests/history/watched_job.hpp"
#include "tests/support/debugging.hpp"

using namespace warpsight;
using namespace warpsight::testing;

TEST_CASE("launches lists what the program has launched so far", "[history]") {
  Debugging debugging(stand_in_job());
  CHECK(contains(debugging.refusal("launches"), "not being run"));
  debugging.run(fmt::format("break job.cpp:{}", job_line("replay")));
  debugging.run("run graph");
  CHECK(debugging.run("launches") == "No kernel has been launched yet.\n");
  debugging.run("continue");
  CHECK(contains(debugging.run("launches"), "graph 1, replay 1"));
  CHECK(contains(debugging.run("launches number 1"), "Captured at"));

  debugging.run("delete");
  debugging.run("run ways");
  const auto listed = debugging.run("launches 2");
  CHECK(split_lines(listed).size() == 3);
  CHECK(contains(listed, "scale"));
  CHECK(contains(listed, "<<<(4,2,1),128,96>>>"));
  CHECK(contains(listed, fmt::format("job.cpp:{} in launch", job_line("the call"))));
  const auto one = debugging.run("launches number 2");
  CHECK(contains(one, "0x7f0000000000"));
  CHECK(contains(one, "an allocation of 4 KiB"));
  CHECK(contains(one, fmt::format("job.cpp:{}", job_line("by name"))));
  CHECK(contains(debugging.refusal("launches number 9"), "from 1 to 3"));
  CHECK(contains(debugging.refusal("launches all"), "takes a count"));
}

TEST_CASE("the library travels to the far side, and can be turned off", "[history]") {
  const auto session = [](std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--batch", "-ex", "run", "-ex", "launches", stand_in_job(), "ways"});
    const auto result = run_warpsight(flags);
    return result.output + result.errors;
  };
  CHECK(contains(session({"--via", "env"}), fmt::format("job.cpp:{} in launch", job_line("the call"))));
  CHECK(contains(session({"--no-history"}), "Leave out --no-history"));
}
