// The library inside real processes, with a stand-in for the driver.

#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/history/allocations.hpp"
#include "debugger/history/annotate.hpp"
#include "debugger/history/launch_match.hpp"
#include "tests/history/watched_job.hpp"

using namespace warpsight;
using namespace warpsight::testing;

TEST_CASE("launches are seen however the program reaches the driver", "[history]") {
  WatchedJob job;
  const auto result = job.run({stand_in_job(), "ways"});
  CHECK(result.output == run_process({{stand_in_job(), "ways"}}).output);
  CHECK(contains(result.output, "refused 1, shared bytes 96, unknown (nil)"));
  const auto history = job.history();
  const auto launches = history.launches(10);
  REQUIRE(launches.size() == 3);
  const std::array comments{"linked", "by name", "by address"};
  for (std::size_t index = 0; index < launches.size(); ++index) {
    const auto& launch = launches[index];
    CHECK(launch.number == index + 1);
    CHECK(launch.symbol == "_Z5scalePf");
    CHECK(launch.blocks == Extent{4, 2, 1});
    CHECK(launch.threads == Extent{128, 1, 1});
    CHECK(launch.shared_bytes == 96);
    CHECK(launch.parameters == std::string("\0\0\0\0\0\x7f\0\0", 8));
    const auto frames = history.stack(launch.stack).host_frames;
    REQUIRE(frames.size() >= 3);
    CHECK(frames[0].line == job_line("the call"));
    CHECK(frames[0].inlined);
    CHECK(frames[1].line == job_line(comments[index]));
    CHECK(frames.back().function == "main");
  }
  CHECK(history.unfinished().empty());
}

TEST_CASE("a stack goes on through a function that realigns it", "[history]") {
  WatchedJob job;
  job.run({stand_in_job(), "library"});
  const auto history = job.history();
  const auto launches = history.launches(2);
  CHECK(history.stack(launches.at(0).stack).host_frames.at(1).line == job_line("first depth"));
  CHECK(history.stack(launches.at(1).stack).host_frames.at(1).line == job_line("second depth"));
  CHECK(history.stack(launches.at(1).stack).host_frames.back().function == "main");
}

TEST_CASE("a stack that was seen before is not taken for one that ends in the same calls", "[history]") {
  WatchedJob job;
  job.run({stand_in_job(), "deep"});
  const auto history = job.history();
  const auto launches = history.launches(10);
  REQUIRE(launches.size() == 5);
  for (const auto& launch : launches) {
    const auto frames = history.stack(launch.stack).host_frames;
    REQUIRE(frames.size() > 20);
    CHECK(frames.end()[-2].line == job_line(launch.number < 5 ? "one way down" : "another way down"));
  }
}

TEST_CASE("the user's preloaded library and RTLD_NEXT work as without the library", "[history]") {
  const auto wrapper = host_program("tests/data/history/wrapper.cpp", {"-shared", "-fPIC", "-ldl"});
  WatchedJob job(wrapper);
  const auto output = job.run({stand_in_job(), "ways"}).output;
  CHECK(output == run_process({{stand_in_job(), "ways"}, {{"LD_PRELOAD", wrapper}}}).output);
  CHECK(contains(output, "shared bytes 1096"));
  CHECK(contains(output, "wrapped\nsynchronised 0"));
  CHECK(job.history().unfinished().empty());
}

TEST_CASE("threads and forks run on, and the history keeps its size", "[history]") {
  WatchedJob job;
  REQUIRE(job.run({stand_in_job(), "threads"}).status.success());
  const auto history = job.history();
  CHECK(history.status().launches == 40000);
  const auto launches = history.launches(40000);
  CHECK(launches.size() < 20000);
  CHECK(launches.back().number == 40000);
  CHECK(launches.back().kernel_number == 40000);
  CHECK(launches.front().number + launches.size() == 40001);
  CHECK(history.stack(launches.front().stack).host_frames.at(1).line == job_line("worker"));
}

TEST_CASE("a program that never calls CUDA leaves no history", "[history]") {
  WatchedJob job;
  const auto result = job.run({"sh", "-c", "echo out; echo error >&2; exit 3"});
  CHECK(result.output == "out\n");
  CHECK(result.errors == "error\n");
  CHECK(result.status.code == 3);
  CHECK(job.statuses().empty());
}

TEST_CASE("a job runs on where its history can't be written", "[history]") {
  WatchedJob job;
  const auto result = job.run({"sh", "-c", R"(ulimit -f 8; exec "$0" ways)", stand_in_job()});
  CHECK(result.status.success());
  CHECK(contains(result.output, "synchronised 0"));
  CHECK(job.statuses().empty());
}

TEST_CASE("a graph's node has the stack of its capture", "[history]") {
  WatchedJob job;
  job.run({stand_in_job(), "graph"});
  const auto history = job.history();
  CHECK(history.launches(20).size() == 9);
  Sources sources(local_machine(), {});
  history::LaunchQuery query{.symbol = "scale(float*)", .parameters = std::string("\x40\0\0\0\0\x7f\0\0", 8)};
  const auto site = history::site_of(history, matching_launches(history, query), sources);
  REQUIRE((site && site->graph));
  CHECK(site->host_frames.at(1).line == job_line("second node"));
  CHECK(site->graph->node == 2);
  CHECK(site->graph->replay == 9);
  CHECK(site->graph->replayed_at.host_frames.at(0).line == job_line("replay"));

  SECTION("and where two nodes fit, only what they share is said") {
    query.parameters.clear();
    const auto either = history::site_of(history, matching_launches(history, query), sources);
    CHECK_FALSE(either->graph);
    CHECK(either->number == 9);
    CHECK(either->host_frames.size() == 1);
  }
}

TEST_CASE("launches that pass only the start of a parameter are told apart by it", "[history]") {
  WatchedJob job;
  job.run({stand_in_job(), "packed"});
  const auto history = job.history();
  Sources sources(local_machine(), {});
  const history::LaunchQuery query{.symbol = "scale(float*)", .parameters = std::string("\2\0\0\0rest", 8)};
  const auto site = history::site_of(history, matching_launches(history, query), sources).value();
  CHECK(site.number == 2);
  CHECK(site.host_frames.at(0).line == job_line("second packed"));
}

TEST_CASE("allocations and mappings are known by where they were made and freed", "[history]") {
  WatchedJob job;
  job.run({stand_in_job(), "memory"});
  const auto history = history::History::unpack(job.history().pack());
  const auto freed = allocation_at(history, 0x7f0000000fff);
  REQUIRE(freed);
  CHECK(freed->bytes == 4096);
  CHECK(user_frame(freed->allocated_at)->line == job_line("allocation"));
  CHECK(user_frame(freed->freed_at.value())->line == job_line("free"));
  CHECK_FALSE(allocation_at(history, 0x7f0000000fff, 1)->freed_at);
  CHECK_FALSE(allocation_at(history, 0x7f0000001000));
  const auto mapping = allocation_at(history, 0x501000);
  REQUIRE(mapping);
  CHECK(user_frame(mapping->allocated_at)->line == job_line("second mapping"));
  CHECK(user_frame(mapping->freed_at.value())->line == job_line("unmap"));

  Sources sources(local_machine(), {});
  add_sources(history, sources);
  CHECK(sources.line("/work folder/generated.cu", 2) == "second");
}

TEST_CASE("a blocked call shows what its stream waits for", "[history]") {
  WatchedJob job;
  job.environment.emplace_back("DRIVER_HANGS", "1");
  job.environment.emplace_back("RANK", "3");
  const Future<> waiting;
  const auto process = start_process({{stand_in_job(), "streams"}, job.environment},
                                     {.output = [&](std::string_view) { waiting.set(); }});
  waiting.get();
  const auto status = job.statuses().at(0);
  CHECK(status.rank == 3);
  CHECK(status.calls.at(0).name == "cuStreamSynchronize");
  const auto history = job.history();
  const auto blocked = history.blocked_calls().at(0);
  CHECK(user_frame(blocked.stack)->line == job_line("blocked"));
  REQUIRE(blocked.awaited.size() == 3);
  CHECK(history.stack(blocked.awaited[0].stack).host_frames.at(1).line == job_line("awaited"));
  CHECK(blocked.awaited[2].awaited_stream == blocked.awaited[0].stream);
  CHECK(history.unfinished().size() == 5);
}

TEST_CASE("an error that ends the context is noted, with the launches that had not finished", "[history]") {
  WatchedJob job;
  job.environment.emplace_back("DRIVER_FAULTS", "1");
  CHECK(contains(job.run({stand_in_job(), "ways"}).output, "synchronised 700"));
  const auto history = job.history();
  CHECK(history.status().error.value().call == "cuCtxSynchronize");
  Report report{.kind = ReportKind::illegal_address};
  Sources sources(local_machine(), {});
  annotate(report, history, nullptr, sources);
  CHECK(contains(report.evidence.at(0), "3 launches were not known to have finished"));
}

TEST_CASE("a launch from Python has the script's frames", "[history]") {
  WatchedJob job;
  const auto script = project_file("tests/data/history/script.py");
  CHECK(job.run({"python3", script, stand_in_driver()}).output == "in every scope: False\n");
  const auto history = job.history();
  const auto frames = history.stack(history.launches(2).at(1).stack).python_frames;
  CHECK(frames == std::vector<Frame>{{"größe", script, line_marked(script, "inner")},
                                     {"<module>", script, line_marked(script, "outer")}});
}

TEST_CASE("a damaged history is refused, or read without harm", "[history]") {
  WatchedJob job;
  job.run({stand_in_job(), "graph"});
  const auto packed = job.history().pack();
  CHECK_THROWS_AS(history::History::unpack(packed.substr(0, packed.size() / 2)), Error);
  CHECK_THROWS_AS(history::History::unpack("no history"), Error);

  const auto process = job.statuses().at(0).process;
  const auto path = fmt::format("{}/history.{}", job.folder->path(), process);
  auto bytes = read_file(path);
  for (std::size_t at = 16; at < bytes.size(); at += 61)
    bytes[at] = static_cast<char>(bytes[at] == 0 && at % 7 != 0 ? 0 : at);
  write_file_atomically(path, bytes);
  const auto history = job.history();
  for (const auto& launch : history.launches(100)) CHECK(history.stack(launch.stack).python_frames.size() < 1000);
  bytes[8] = 2;
  write_file_atomically(path, bytes);
  CHECK_THROWS_AS(history::History::read(local_machine(), job.folder->path(), process), Error);
}
