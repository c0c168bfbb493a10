#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/recording/answers.hpp"
#include "debugger/recording/commands.hpp"
#include "debugger/recording/log.hpp"
#include "tests/scenario/scenario_folder.hpp"

namespace warpsight::recording {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::batch;
using testing::project_file;
using testing::ScenarioFolder;

// Copies a recording, with each event as `edit` leaves it. An event whose type it empties is dropped.
void rewrite(const Path& from, const Path& to,
             const std::function<void(std::string&, std::vector<std::string>&)>& edit) {
  EventWriter writer(to);
  const auto events = unpack_events(read_file(from));
  visit_events(events.bytes, [&](std::string_view given_type, auto given) {
    std::string type(given_type);
    std::vector<std::string> fields(given.begin(), given.end());
    fields.resize(7);
    edit(type, fields);
    if (!type.empty())
      writer.write(type, {fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6]});
  });
  writer.finish();
}

TEST_CASE("a replay walks both ways, and tells what nobody asked at the time", "[recording]") {
  const ScenarioFolder folder;
  REQUIRE(folder
              .run(batch({"--record", "a.rec", "./story"},
                         {"break 15", "run", "continue", "set var value = 7", "delete", "continue"}))
              .status.success());
  using std::filesystem::perms;
  CHECK(status(folder.path() / "a.rec").permissions() == (perms::owner_read | perms::owner_write));
  const auto replay = [&](const std::vector<std::string>& commands) {
    return folder.run_bare(batch({"replay", "a.rec"}, commands));
  };

  CHECK_THAT(replay({"stops"}).output,
             ContainsSubstring("*  1  breakpoint at story.cpp:15, after 'run'") && ContainsSubstring(" 4  exit 3"));
  CHECK_THAT(replay({"next-stop", "print value"}).output, ContainsSubstring("= 2\n"));
  CHECK_THAT(replay({"goto-stop 3", "print value"}).output, ContainsSubstring("= 7\n"));
  const auto back =
      replay({"goto-stop 4", "previous-stop 3", "print value", "up", "info locals", "list", "info breakpoints"});
  CHECK(back.status.success());
  CHECK_THAT(back.output, ContainsSubstring("total 24") && ContainsSubstring("= 1\n") &&
                              ContainsSubstring("number = 1") && ContainsSubstring("total += square(number)"));
  CHECK_THAT(replay({"print value * 3 + point.x"}).output, ContainsSubstring("= 4\n"));
  CHECK_THAT(replay({"print environ[0]"}).errors, ContainsSubstring("not recorded"));
  CHECK_THAT(replay({"previous-stop"}).errors, ContainsSubstring("first stop"));
}

TEST_CASE("only what moves or changes the program makes a stop", "[recording]") {
  const ScenarioFolder folder;
  REQUIRE(folder
              .run(batch({"--record", "a.rec", "./story"},
                         {"break 15", "run", "shell true", "find &value, +4, 1", "echo", "info frame", "continue"}))
              .status.success());
  CHECK(read_recording(folder.path() / "a.rec").stops.size() == 2);
}

TEST_CASE("a session's recording passes the scenario that was saved from it", "[recording]") {
  const ScenarioFolder folder;
  REQUIRE(folder
              .run(batch({"--record", "a.recording", "./story", "one argument"},
                         {"b square", "r", "n", "p point", "p sizeof point", "set var value = 2", "delete", "c",
                          "save-scenario a.scenario"}))
              .status.success());
  const auto replay = [&] { return folder.run_bare({"test", "--replay", "a.scenario"}).output; };
  CHECK_THAT(replay(), ContainsSubstring("1 passed"));

  auto text = read_file(folder.path() / "a.scenario");
  folder.write("a.scenario", text.replace(text.find("one argument"), 3, "another"));
  CHECK_THAT(replay(), ContainsSubstring("The recording has 'run' here"));
}

TEST_CASE("a kernel's recording passes its saved scenario, and holds its warp and shared memory", "[recording]") {
  const ScenarioFolder folder;
  const auto scenario = project_file("tests/data/sessions/attn_G.scenario");
  CHECK_THAT(read_file(scenario), ContainsSubstring("score == 0 in thread (13,0,0)"));
  CHECK_THAT(folder.run_bare({"test", "--replay", scenario}).output, ContainsSubstring("1 passed"));
  const auto replay =
      folder.run_bare(batch({"replay", project_file("tests/data/sessions/attn_G.recording")},
                            {"goto-stop 3", "print acc[0] == acc[1]", "print t0 + 1", "print -lanes t0 + lane",
                             "cuda lane 5", "memory shared bfloat16[2] 0x400"}));
  CHECK(replay.errors.empty());
  CHECK_THAT(replay.output, ContainsSubstring("= false\n") && ContainsSubstring("= 65\n") &&
                                ContainsSubstring("0..31: 64..95") && ContainsSubstring("0x400:  -0.312  0.0513"));
}

TEST_CASE("steps through an optimised kernel replay on the user's own lines", "[recording][step]") {
  CHECK_THAT(
      ScenarioFolder().run_bare({"test", "--replay", project_file("tests/data/sessions/chain_O.scenario")}).output,
      ContainsSubstring("1 passed"));
}

TEST_CASE("an answer that was stored as a change reads as it was given", "[recording]") {
  const TemporaryFolder folder;
  const std::vector<std::pair<std::string, std::string>> replies{{R"(^done,value="aaa")", ""},
                                                                 {R"(^done,value="aaa")", ""},
                                                                 {R"(^done,value="aaaa")", ""},
                                                                 {R"(^done,value="a")", ""},
                                                                 {"^done", "two\nlines\n"},
                                                                 {"^done", "two\n"},
                                                                 {"^done", ""}};
  const auto context_of = [](std::size_t at) { return Context{HostFocus{at % 3 == 2 ? 2 : 1}}; };
  Log log(folder / "a.rec");
  for (std::size_t at = 0; at < replies.size(); ++at) {
    const Future<mi::Reply> reply;
    reply.set({mi::Record::parse(replies[at].first), replies[at].second});
    log.backend_started();
    log.query(context_of(at), "-query", reply);
  }
  log.finish();

  const auto recording = read_recording(folder / "a.rec");
  CHECK(recording.bytes->find("-query") == recording.bytes->rfind("-query"));
  Answers answers(recording);
  for (std::size_t at = 0; at < replies.size(); ++at) {
    answers.move_to(at + 1);
    const auto reply = answers.to(context_of(at), "-query");
    CHECK(std::pair(std::string(reply.result.line()), reply.output) == replies[at]);
  }
  const std::string first = "answer 1 3 1 5 0 0\n1\nany\nq\n^done\n\n\n";
  CHECK_THROWS_WITH(index_events({first + "change 1 0 1 1 1 0\n2\n\n0\n4\n4\n\n"}), ContainsSubstring("malformed"));
  CHECK_THROWS_WITH(index_events({first + "change 1 0 1 1 1 0\n2\n\n1\n0\n0\n\n"}), ContainsSubstring("malformed"));
}

TEST_CASE("a recording is replaced only by one that got under way", "[recording]") {
  const ScenarioFolder folder;
  const auto earlier = read_file(project_file("examples/trap.recording"));
  const auto is_earlier = [&, path = folder.write("a.rec", earlier)] { return read_file(path) == earlier; };
  CHECK(folder.run(batch({"--record", "a.rec", "./stroy"}, {"run"})).status.code == 2);
  CHECK(is_earlier());
  CHECK(folder.run(batch({"--record", "a.rec", "./story"}, {"start"})).status.success());
  CHECK(!is_earlier());
  CHECK(!exists(folder.path() / "a.rec.earlier"));
}

TEST_CASE("a GPU recording holds every lane, the registers and the diagnosis", "[recording]") {
  const auto result =
      ScenarioFolder().run_bare(batch({"replay", project_file("examples/trap.recording")},
                                      {"print -lanes tid", "info registers", "info cuda warps", "backtrace",
                                       "disassemble", "explain", "cuda thread 7", "print tid", "continue"}));
  CHECK(result.errors.empty());
  CHECK_THAT(result.output, ContainsSubstring("Trap:") && ContainsSubstring("R0") && ContainsSubstring("BPT.TRAP") &&
                                ContainsSubstring("= 7\n") && ContainsSubstring("trap out 15"));
}

TEST_CASE("a recording of a dump replays without the dump", "[recording]") {
  const ScenarioFolder folder;
  copy_file(testing::packed_dump("wild_read_O"), folder.path() / "a.core.xz");
  REQUIRE(folder.run(batch({"--record", "a.rec", "a.core.xz"}, {})).status.success());
  remove(folder.path() / "a.core.xz");
  CHECK_THAT(folder.run_bare(batch({"replay", "a.rec"}, {"backtrace"})).output,
             ContainsSubstring("Illegal address") && ContainsSubstring("faults.cu:39"));
}

TEST_CASE("a recording runs nothing, and holds none of the environment", "[recording]") {
  const ScenarioFolder folder;
  folder.run(batch({"--record", "a.rec", "./story", "environment"},
                   {"set environment CHOSEN=by me", "break square", "run", "shell touch ran; echo $PLAIN",
                    "show environment", "show environment PLAIN", "print *environ@40", "save-scenario saved"}),
             {{"PLAIN", "plain-as-day"}, {"MY_TOKEN", "hush-hush-hush"}, {"GREETING", "hush-hush-hush"}});
  const auto events = unpack_events(read_file(folder.path() / "a.rec")).bytes;
  CHECK(contains(events, "\nCHOSEN=by me\n"));
  for (const auto* const secret : {"plain-as-day", "hush-hush", "MY_TOKEN", "PATH="})
    CHECK_FALSE(contains(events, secret));

  REQUIRE(remove(folder.path() / "ran"));
  REQUIRE(remove(folder.path() / "saved"));
  const auto replay = folder.run(batch({"replay", "a.rec"}, {"next-stop 9", "stops", "shell touch ran; echo $PLAIN"}));
  CHECK_THAT(replay.errors, ContainsSubstring("can't run"));
  CHECK_FALSE(exists(folder.path() / "ran"));
  CHECK_FALSE(exists(folder.path() / "saved"));
}

TEST_CASE("what was recorded before a crash still opens", "[recording]") {
  const ScenarioFolder folder;
  Latch prompted;
  const auto watch = [&](std::string_view text) {
    if (contains(text, "4242")) prompted.set();
  };
  const auto process = start_process(
      {{testing::warpsight_program(), "--record", "a.rec", "./story"}, {}, folder.path()}, {watch, watch});
  process->write("break 15\nrun\ncontinue\nprint 4241 + 1\n");
  REQUIRE(prompted.wait_for(std::chrono::minutes(2)));
  process->signal(SIGKILL);
  process->exited().get();
  const auto replay = folder.run_bare(batch({"replay", "a.rec"}, {"next-stop", "print value"}));
  CHECK_THAT(replay.output + replay.errors, ContainsSubstring("cut short") && ContainsSubstring("= 2\n"));
}

TEST_CASE("a recording cut anywhere holds a start of the whole", "[recording]") {
  const auto file = read_file(project_file("examples/brkpt.recording"));
  const auto whole = index_events(unpack_events(file));
  CHECK(whole.complete);
  std::size_t stops = 0;
  for (auto size = file.find('\n') + 1; size < file.size(); size += file.size() / 23) {
    const auto cut = index_events(unpack_events(std::string_view(file).substr(0, size)));
    CHECK_FALSE(cut.complete);
    CHECK(whole.bytes->starts_with(*cut.bytes));
    stops = cut.stops.size();
  }
  CHECK(stops > 0);
}

TEST_CASE("what is not a sound recording is refused by its cause", "[recording]") {
  auto file = read_file(project_file("examples/brkpt.recording"));
  CHECK_THROWS_WITH(unpack_events(""), ContainsSubstring("empty"));
  CHECK_THROWS_WITH(unpack_events("file ./a\n"), ContainsSubstring("not a recording"));
  CHECK_THROWS_WITH(unpack_events("warpsight recording 2\n"), ContainsSubstring("newer warpsight"));
  CHECK_THROWS_WITH(unpack_events(file, 1000), ContainsSubstring("limit"));
  CHECK_THROWS_WITH(index_events({"reply 1 0 0 0\n7\n\n\n\n"}), ContainsSubstring("malformed"));
  CHECK_THROWS_WITH(index_events({"stop 1 0 2\n1\n\n{}\n"}), ContainsSubstring("damaged"));
  file[file.size() / 2] ^= 0x10;
  CHECK_THROWS_WITH(unpack_events(file), ContainsSubstring("damaged"));

  const TemporaryFolder folder;
  write_file_atomically(folder / "kernel.cu", "precious");
  CHECK_THROWS_WITH(EventWriter(folder / "kernel.cu"), ContainsSubstring("left alone"));
  CHECK(read_file(folder / "kernel.cu") == "precious");
}

TEST_CASE("damaged events are read or refused", "[recording]") {
  const auto events = unpack_events(read_file(project_file("examples/brkpt.recording"))).bytes;
  const auto stop = events.find("\nstop ") + 1;
  const auto original = events.substr(stop, 4000);
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): the same cases on every run
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    auto bytes = original;
    bytes[random() % 1000] = " \n09\"{[x\xff"[random() % 9];
    try {
      index_events({bytes});
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < 500);
}

TEST_CASE("a recording outlives changes in how the session speaks", "[recording]") {
  const TemporaryFolder folder;
  copy_file(project_file("examples/trap.scenario"), folder / "trap.scenario");
  // As if made by a version that worded its actions otherwise, asked for shallower stacks, never evaluated a local by
  // name, and wrote events and fields of its own.
  int changes = 0;
  rewrite(project_file("examples/trap.recording"), folder / "trap.recording", [&](auto& type, auto& fields) {
    const auto before = std::pair(type, fields);
    if (type == "action" && fields[2].starts_with("-exec-")) fields[2] += " --all";
    if (type == "action" && fields[2].starts_with("-gdb-set")) fields[2] = "-gdb-set bygone on";
    if (type == "answer" && fields[2].starts_with("-stack-list-frames")) fields[2] = "-stack-list-frames 0 99";
    if (type == "answer" && fields[2] == "-data-evaluate-expression \"tid\"") type = "novelty";
    changes += before != std::pair(type, fields) ? 1 : 0;
  });
  CHECK(changes > 4);
  CHECK_THAT(testing::run_warpsight({"test", "--replay", folder.path()}).output, ContainsSubstring("1 passed"));
}

TEST_CASE("an answer holds only for its moment and thread, and for what follows from it", "[recording]") {
  Recording recording;
  const Context here{GpuFocus{.thread = {3}, .lane = LaneId{3}}};
  const auto key = context_key(here);
  recording.answers["-data-list-register-values --skip-unavailable x 2 3 4"][{5, key}] = {
      {R"(^done,register-values=[{number="2",value="0x7"},{number="4",value="0x9"}])"}};
  recording.answers[R"(-data-read-memory -- "(@shared char*)0x10" x 1 1 3)"][{5, key}] = {
      {R"(^done,memory=[{data=["0x1","0x2","0x3"]}])"}};
  Answers answers(recording);
  answers.move_to(5);
  const std::string registers = "-data-list-register-values --skip-unavailable x ";
  CHECK(answers.to(here, registers + "4 3").result.line() == R"(^done,register-values=[{number="4",value="0x9"}])");
  CHECK(answers.to(here, R"(-data-read-memory -- "(@shared char*)0x11" x 1 1 2)").result.line() ==
        R"(^done,memory=[{data=["0x2","0x3"]}])");
  CHECK(answers.to(here, R"(-data-evaluate-expression "threadIdx.x")")["value"].text() == "3");
  CHECK_FALSE(answers.to(here, R"(-data-read-memory -- "(@shared char*)0x11" x 1 1 3)").ok());
  CHECK_FALSE(answers.to(here, R"(-data-read-memory -- "(@local char*)0x10" x 1 1 1)").ok());
  CHECK_FALSE(answers.to(here, registers + "4 5").ok());
  CHECK_FALSE(answers.to({GpuFocus{}}, registers + "4").ok());
  answers.move_to(6);
  CHECK_FALSE(answers.to(here, registers + "4").ok());
}

}  // namespace
}  // namespace warpsight::recording
