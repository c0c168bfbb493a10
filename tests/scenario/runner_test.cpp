#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/text.hpp"
#include "tests/scenario/scenario_folder.hpp"

namespace warpsight::testing {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

constexpr std::string_view story_scenario = R"(file ./story
env GREETING=good day
break square
run
expect stop breakpoint at story.cpp:14 in square
expect focus host
next
expect value point.y == 0.1
expect value point == {x = 1, y = 0.100000001}
expect value point.x == value
print nonesuch
expect error "No symbol"
backtrace
expect printed "main"
expect output line "good day"
expect no output "total"
delete
continue
expect output "total 14"
expect exit 0
)";

TEST_CASE("a scenario passes live, and then from its recording with no cuda-gdb or program", "[scenario]") {
  const ScenarioFolder folder;
  folder.write("a.scenario", story_scenario);
  CHECK_THAT(folder.run({"test", "--replay", "a.scenario"}).errors, ContainsSubstring("--update-recordings"));
  // From another folder: paths are relative to the scenario.
  const auto live = run_warpsight({"test", "--update-recordings", folder.path()});
  CHECK_THAT(live.output, ContainsSubstring("11 checks"));
  REQUIRE(live.status.success());

  const ScenarioFolder elsewhere;
  remove(elsewhere.path() / "story");
  copy_file(folder.path() / "a.recording", elsewhere.path() / "a.recording");
  const auto replay = [&](std::string_view from, std::string_view to) {
    std::string text(story_scenario);
    elsewhere.write("a.scenario", text.replace(text.find(from), from.size(), to));
    return elsewhere.run_bare({"test", "--replay", "."});
  };
  CHECK_THAT(replay("next", "next").output, ContainsSubstring("11 checks"));
  // Looking is free to change.
  CHECK_THAT(replay("next\n", "info locals\nexpect value value == 1\nn\nprint value\n").output,
             ContainsSubstring("12 checks"));

  const auto unrecorded = replay("point.x == value", "environ[0] != 0");
  CHECK(unrecorded.status.code == 1);
  CHECK_THAT(unrecorded.output, ContainsSubstring("not recorded"));
  CHECK_THAT(replay("break square", "break main").output, ContainsSubstring("The recording has 'break square' here"));
  CHECK_THAT(replay("good day\nbreak", "bad day\nbreak").output,
             ContainsSubstring("The recording has 'set environment"));
  CHECK_THAT(replay("next", "step").output, ContainsSubstring("The recording has 'next' here"));
}

TEST_CASE("the examples pass from their recordings", "[scenario]") {
  const auto result = run_warpsight({"test", "--replay", project_file("examples")});
  CHECK_THAT(result.output, ContainsSubstring("8 passed, 0 failed, 0 skipped"));
  CHECK(result.status.success());
}

TEST_CASE("the examples pass on the GPU", "[scenario][gpu]") {
  REQUIRE_GPU();
  const ScenarioFolder folder;
  copy(project_file("examples"), folder.path());
  const auto result = folder.run({"test", "."});
  CHECK_THAT(result.output, ContainsSubstring("8 passed, 0 failed, 0 skipped"));
}

TEST_CASE("each kind of expectation can fail", "[scenario]") {
  const auto [expectation, actual] = GENERATE(table<std::string, std::string>({
      {"stop breakpoint", "stop trap at faults.cu:19"},
      {"stop trap at faults.cu:20", "at faults.cu:19"},
      {"stop trap at aults.cu:19", "at faults.cu:19"},
      {"stop trap block 1", "block (0,0,0)"},
      {"stop trap thread 14", "thread (15,0,0)"},
      {"value tid == 16", "tid is 15"},
      {"value tid == 15.2 within 0.1", "tid is 15"},
      {"value tid == 14 in thread 13", "tid is 13"},
      {"value tid < 31 in all lanes", "true in 31 of 32 lanes: tid is 31 in lane 31"},
      {"value tid > 31 in any lane", "true in 0 of 32 lanes"},
      {"register R1 == 1", "R1 is "},
      {"focus thread 14", "focus block (0,0,0) thread (15,0,0) lane 15"},
      {"focus host", "lane 15"},
      {"warps 0 thread 15", "1 warp"},
      {"threads 32 active at faults.cu:19 thread 15", "1 thread (threads: 1 active at faults.cu:19"},
      {"threads 32 spinning", "unknown: only a hang"},
      {"diagnosis assert", "diagnosis trap at faults.cu:19"},
      {"diagnosis trap thread 3", "thread (15,0,0)"},
      {"output \"trap out\"", "not among"},
      {"output line \"trap in 1\"", "not among"},
      {"no output \"trap in\"", "the line \"trap in 15\""},
      {"printed \"Breakpoint 1\"", "not among"},
      {"error", "the command succeeded"},
      {"exit 0", "stop trap"},
  }));
  const TemporaryFolder folder;
  copy_file(project_file("examples/trap.recording"), folder / "trap.recording");
  write_file_atomically(folder / "trap.scenario", "file ./faults_G\nrun trap\nexpect " + expectation);
  const auto result = run_warpsight({"test", "--replay", folder.path()});
  CHECK(result.status.code == 1);
  CHECK_THAT(result.output,
             ContainsSubstring(fmt::format("trap.scenario:3: expect {0}\n  expected: {0}\n", expectation)));
  const auto lines = split_lines(result.output);
  CHECK_THAT(std::string(lines.at(3)), StartsWith("  actual:") && ContainsSubstring(actual));
  CHECK_THAT(result.output, ContainsSubstring("out[tid] = tid;") && ContainsSubstring("__trap();"));
}

TEST_CASE("a hang that is not expected fails with its report", "[scenario]") {
  const TemporaryFolder folder;
  copy_file(project_file("examples/hang.recording"), folder / "hang.recording");
  write_file_atomically(
      folder / "hang.scenario",
      "file ./faults_G\ntbreak faults.cu:73 block 7 thread 64\nrun hang\ntimeout 1s\ncontinue\nexpect exit 0\n");
  const auto result = run_warpsight({"test", "--replay", folder.path()});
  CHECK(result.status.code == 1);
  CHECK_THAT(result.output, ContainsSubstring("hang.scenario:5: continue") && ContainsSubstring("within 1s") &&
                                ContainsSubstring("Hang:") && ContainsSubstring("faults.cu:75"));
}

TEST_CASE("a scenario over a dump counts who waits where", "[scenario]") {
  const ScenarioFolder folder;
  copy_file(dump("hang_O"), folder.path() / "a hang.core");
  folder.write("a.scenario",
               "open \"a hang.core\"\nexpect diagnosis hang\nexpect threads 96 block_barrier at faults.cu:75\n"
               "expect warps 1 spinning in block 7\nexpect warps 0 in block 6\nexpect threads 32 at faults.cu:73\n");
  CHECK_THAT(folder.run({"test", "a.scenario"}).output, ContainsSubstring("5 checks"));
}

TEST_CASE("the selected frame outlasts a look at the GPU's tables", "[scenario]") {
  const ScenarioFolder folder;
  folder.write("a.scenario",
               fmt::format("open {}\nexpect value tid == 15\ninfo cuda kernels\nexpect value tid + 1 == 16\n",
                           dump("trap_G").string()));
  CHECK_THAT(folder.run({"test", "--repeat", "2", "a.scenario"}).output, ContainsSubstring("2 checks"));
}

TEST_CASE("a typo in one scenario keeps all from running", "[scenario]") {
  const ScenarioFolder folder;
  folder.write("a.scenario", "build touch built\n");
  folder.write("b.scenario", "file ./story\nrun\nexpect exti 0\n");
  const auto result = folder.run({"test", "a.scenario", "b.scenario", "missing.scenario"});
  CHECK(result.status.code == 2);
  CHECK_THAT(result.errors,
             StartsWith("b.scenario:3: Unknown expectation 'exti'. Did you mean 'exit'?\nmissing.scenario: No such"));
  CHECK_FALSE(exists(folder.path() / "built"));
}

TEST_CASE("every verdict is told, in the text and in valid XML", "[scenario]") {
  const ScenarioFolder folder;
  folder.write("broken build.scenario", "build echo no compiler; false\n");
  folder.write("crash.scenario", "file ./story\nrun crash\nexpect stop signal\ncontinue\nexpect exit SIGABRT\n");
  folder.write("error.scenario", "file ./story\nprint nonesuch\nrun\nexpect exit 0\n");
  folder.write("garbage <&>.scenario", "env A=1\nbuild cp story story$A\nfile ./story1\nrun garbage\nexpect exit 1\n");
  folder.write("gpu.scenario", "needs gpu\nfile ./story\nrun\nexpect exit 1\n");
  folder.write("idle.scenario", "file ./story\nrun\n");
  folder.write("slow.scenario", "file ./story\ntbreak main\nrun spin\ntimeout 200ms\ncontinue\nexpect exit 0\n");
  const auto result = folder.run({"test", "--junit", "out.xml", "."}, {{"CUDA_VISIBLE_DEVICES", ""}});
  CHECK(result.status.code == 1);
  for (const auto* const part :
       {"no compiler", "PASS  ./crash.scenario", "error.scenario:2: print nonesuch", "actual:   exit 0",
        "SKIP  ./gpu.scenario (needs a GPU)", "idle.scenario checks nothing", "slow.scenario:5: continue",
        "time ran out", "1 passed, 4 failed, 1 skipped, 1 checked nothing"}) {
    CHECK_THAT(result.output, ContainsSubstring(part));
  }
  const auto xml = read_file(folder.path() / "out.xml");
  CHECK_THAT(xml, ContainsSubstring(R"(tests="7" failures="4" errors="0" skipped="1")"));
  CHECK_THAT(xml,
             ContainsSubstring(
                 "]]&gt; &lt;a href=&quot;x&quot;&gt;&amp;amp; ^@^A^[[31m \\xff\\xfe \ufffd \\xed\\xa0\\x80 \u00e9"));
  CHECK_THAT(xml, ContainsSubstring("garbage &lt;&amp;&gt;.scenario"));
  CHECK(printable(xml) == xml);
  CHECK(folder.run({"test", "--require-gpu", "gpu.scenario"}, {{"CUDA_VISIBLE_DEVICES", ""}}).status.code == 2);
}

TEST_CASE("--repeat stops at the first failing run and keeps its recording", "[scenario]") {
  const ScenarioFolder folder;
  folder.write(
      "flaky.scenario",
      "shell echo >>runs\nfile ./story\nbreak square\nrun $(wc -l <runs)\nup\nexpect value argv[1][0] != '2'\n");
  const auto result = folder.run({"test", "--repeat", "5", "flaky.scenario"});
  CHECK(result.status.code == 1);
  CHECK_THAT(result.output,
             ContainsSubstring("(on run 2)") && ContainsSubstring("warpsight replay flaky.failed.recording"));
  CHECK(read_file(folder.path() / "runs").size() == 2);
  CHECK_THAT(folder.run_bare(batch({"replay", "flaky.failed.recording"}, {"up", "print argv[1][0]"})).output,
             ContainsSubstring("'2'"));
}

TEST_CASE("a saved scenario passes unedited, and checks what was seen", "[scenario]") {
  const ScenarioFolder folder;
  create_directory(folder.path() / "saved");
  const auto session =
      folder.run(batch({"./story", "one argument"}, {"b square", "r", "n", "p point", "p &point", "set var value = 2",
                                                     "delete", "c", "save-scenario saved/a.scenario"}));
  REQUIRE(session.status.success());
  const auto text = read_file(folder.path() / "saved/a.scenario");
  for (const auto* const line :
       {"\nfile ../story\n", "\nrun 'one argument'\n", "\nexpect stop breakpoint at story.cpp:14\n",
        "\nexpect value point == {x = 1, y = 0.100000001}\n", "\nexpect output line \"total 15\"\n",
        "\nexpect exit 3\n"}) {
    CHECK_THAT(text, ContainsSubstring(line));
  }
  CHECK_THAT(text, !ContainsSubstring("0x"));
  CHECK_THAT(folder.run({"test", "saved"}).output, ContainsSubstring("1 passed"));
  CHECK_THAT(folder.run(batch({"./story"}, {"run", "save-scenario saved/a.scenario"})).errors,
             ContainsSubstring("-force"));
  CHECK(read_file(folder.path() / "saved/a.scenario") == text);
}

}  // namespace
}  // namespace warpsight::testing
