// Runs gdb scripts through warpsight and through plain cuda-gdb, and compares what they print and their exit codes.
//
// Each .gdb file here is a chapter of gdb's manual, and each line "## TITLE" starts a script. "# dump: NAME" runs it on
// a GPU dump in place of subject.cpp. "# refused: TEXT" marks a deliberate difference, which must be explained.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <regex>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "debugger/machine/machine.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;

namespace {

struct GdbScript {
  std::string title;
  std::string text;
  std::string dump;
  std::string refusal;
};

std::vector<GdbScript> scripts_of(const Path& chapter) {
  std::vector<GdbScript> scripts;
  const auto text = read_file(chapter);
  for (const auto line : split_lines(text)) {
    if (line.starts_with("## ")) scripts.push_back({std::string(line.substr(3))});
    if (line.starts_with("# dump: ")) scripts.back().dump = line.substr(8);
    if (line.starts_with("# refused: ")) scripts.back().refusal = line.substr(11);
    scripts.back().text.append(line) += '\n';
  }
  return scripts;
}

// The two word their announcements differently, and gdb leaves some out in a script. These are dropped. A stop is still
// compared, by its reason and its source line.
bool is_announcement(const std::string& line) {
  static const auto starts = std::to_array<std::string_view>({"[",
                                                              "=> 0x",
                                                              "(More stack frames",
                                                              "A debugging session",
                                                              "\tInferior",
                                                              "Another inferior",
                                                              "Continuing ",
                                                              "Deleted breakpoint",
                                                              "Input radix",
                                                              "Kill the program",
                                                              "Output radix",
                                                              "Quit anyway",
                                                              "Run till",
                                                              "Saved to file",
                                                              "Signal  ",
                                                              "SIGUSR1  ",
                                                              "The program has been ended",
                                                              "The program no longer",
                                                              "Thread-specific",
                                                              "Using host",
                                                              "Value returned",
                                                              "Will ignore next",
                                                              "process "});
  static const std::regex setting_or_frame(
      R"(^((Temporary b|B)reakpoint \d+( at |: | now|'s).*|(Hardware w|W)atchpoint \d.*|Catchpoint \d+ \(\w+\))"
      R"(|(0x\w+ in )?\w+( \(.*\))? at \S+:\d+(, host thread \d+)?|0x\w+ in .* from /.*)$)");
  const bool is_the_programs = line.starts_with('[') && line.size() < 12;
  return line.empty() || std::regex_match(line, setting_or_frame) ||
         (!is_the_programs && std::ranges::any_of(starts, [&](auto start) { return line.starts_with(start); }));
}

// Exits, stops and frames are brought to one form. Every other line must be the same.
std::string comparable(std::string_view output) {
  static const std::vector<std::pair<std::regex, std::string>> rules = {
      {std::regex(R"(^(\[Inferior \d+ .*|The program) exited normally.)"), "exit 0"},
      {std::regex(R"(^(\[Inferior \d+ .*|The program) exited with code 0?(\d).)"), "exit $2"},
      {std::regex(R"(^(Program terminated with signal|The program was ended by) (\w+).*)"), "exit $2"},
      {std::regex(R"(^(Program received signal )?(SIG\w+), .*)"), "signal $2"},
      {std::regex(R"(^(Thread .* hit )?(Temporary break|Break|Catch)point (\d+)(\.\d+| \(.*\))?, .*)"),
       "breakpoint $3"},
      {std::regex(R"(^(#\d+) +(0x\w+ in )?(\w+)\b.* at (.*/)?(\w+\.c\w+:\d+)$)"), "$1 $3 $5"},
      {std::regex(R"(^(0x\w+\t)?(\d+)( =>)?\t)"), "$2\t"},
      {std::regex(R"(0x(0000)?7f\w{10})"), "0xADDRESS"},
  };
  std::string kept;
  for (const auto given : split_lines(output)) {
    std::string line(given);
    for (const auto& [pattern, replacement] : rules) line = std::regex_replace(line, pattern, replacement);
    if (!is_announcement(line)) kept += line + '\n';
  }
  return kept;
}

Path differential_subject() { return testing::host_program("tests/data/programs/subject.cpp"); }

// Opening a dump prints a report, or a greeting, which is not the script's doing.
constexpr std::string_view script_start = "the script starts";

ProcessResult run_script_in(std::vector<std::string> command, const GdbScript& script, bool is_gdb) {
  const TemporaryFolder folder;
  // Reading libc's debug information, where it is installed, would take most of the time.
  write_file_atomically(folder / "script.gdb", fmt::format("set debug-file-directory none\nset width 0\necho {}\\n\n{}",
                                                           script_start, script.text));
  const auto target = script.dump.empty() ? differential_subject() : testing::dump(script.dump);
  const bool needs_command = is_gdb && !script.dump.empty();
  if (needs_command)
    command.insert(command.end(),
                   {"-ex", "directory " + target.parent_path().string(), "-ex", "target cudacore " + target.string()});
  command.insert(command.end(), {"-nx", "-q", "--batch", "-x", "script.gdb"});
  if (!needs_command) command.push_back(target);
  auto result = local_machine()->run({.arguments = command, .folder = folder.path()});
  result.output.erase(0, result.output.find(script_start));
  return result;
}

void compare_chapter(const std::string& chapter) {
  for (const auto& script : scripts_of(testing::project_file("tests/differential/" + chapter + ".gdb"))) {
    const auto ours = run_script_in({testing::warpsight_program()}, script, false);
    INFO(script.title << "\n" << ours.errors);
    if (!script.refusal.empty()) {
      CHECK(ours.status.code == 1);
      CHECK_THAT(ours.errors, Catch::Matchers::ContainsSubstring(script.refusal));
      continue;
    }
    const auto theirs = run_script_in({local_machine()->require_tool("cuda-gdb")}, script, true);
    REQUIRE(theirs.output.starts_with(script_start));
    CHECK(comparable(ours.output) == comparable(theirs.output));
    CHECK(ours.status.code == theirs.status.code);
  }
}

}  // namespace

TEST_CASE("as in gdb: running programs", "[differential]") { compare_chapter("running"); }
TEST_CASE("as in gdb: breakpoints and watchpoints", "[differential]") { compare_chapter("breakpoints"); }
TEST_CASE("as in gdb: a breakpoint's commands", "[differential]") { compare_chapter("breakpoint_commands"); }
TEST_CASE("as in gdb: stepping and signals and forks", "[differential]") { compare_chapter("stepping"); }
TEST_CASE("as in gdb: the stack and the source", "[differential]") { compare_chapter("stack_and_source"); }
TEST_CASE("as in gdb: examining and altering data", "[differential]") { compare_chapter("data"); }
TEST_CASE("as in gdb: sequences of commands", "[differential]") { compare_chapter("sequences"); }
TEST_CASE("as in gdb: the GPU's threads", "[differential]") { compare_chapter("cuda"); }
