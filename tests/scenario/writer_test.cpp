#include <catch2/catch_test_macros.hpp>

#include "debugger/scenario/journal.hpp"

namespace warpsight::scenario {
namespace {

GpuFocus thread_at(std::uint32_t block, std::uint32_t thread) {
  return {.block = {block},
          .thread = {thread},
          .slot = {.sm = SmId{100 + block}, .warp = WarpId{thread / 32}},
          .lane = LaneId{thread % 32}};
}

JournalEntry entry_in(const GpuFocus& thread, std::string command) {
  return {std::move(command), ProgramTarget{"kernel"}, thread};
}

JournalEntry hit_by(const GpuFocus& thread, std::string command) {
  auto entry = entry_in(thread, std::move(command));
  entry.stop = {
      .kind = StopKind::breakpoint, .focus = thread, .place = {.file = "/src/k.cu", .line = 9}, .breakpoint = 1};
  return entry;
}

JournalEntry print_in(const GpuFocus& thread, const std::string& expression, std::string value) {
  auto entry = entry_in(thread, "print " + expression);
  entry.values = {{"$1", expression, std::move(value)}};
  return entry;
}

TEST_CASE("a saved scenario depends on no warp's luck, place or addresses", "[scenario]") {
  const JournalEntry set{.command = "break k.cu:9",
                         .target = ProgramTarget{"kernel"},
                         .new_breakpoint = Breakpoint{1, {.location = "k.cu:9"}}};
  const auto text = scenario_of(
      {set, hit_by(thread_at(3, 0), "run x"), hit_by(thread_at(5, 32), "continue"),
       print_in(thread_at(5, 32), "out", "(int *) 0x7ffdb8000000"), entry_in(thread_at(5, 34), "cuda lane 2"),
       print_in(thread_at(5, 34), "i", "674"), entry_in(thread_at(5, 34), "info cuda warps sm 105"),
       entry_in(thread_at(6, 0), "cuda sm 106 warp 0"), print_in(thread_at(6, 0), "i", "768")},
      "/");
  CHECK(text.substr(text.find('\n') + 1) == R"(needs gpu
file ./kernel
break k.cu:9 block (5,0,0) thread (32,0,0)
# Another thread's stop is left out: the order of warps changes from run to run.
# run x
# expect stop breakpoint at k.cu:9 block (3,0,0) thread (0,0,0)
run x
expect stop breakpoint at k.cu:9 block (5,0,0) thread (32,0,0)
print out
cuda block (5,0,0) thread (34,0,0)
expect focus block (5,0,0) thread (34,0,0)
print i
expect value i == 674
# cuda block (6,0,0) thread (0,0,0)
# (That warp may be elsewhere on another run.)
# print i
# expect value i == 768
)");
}

TEST_CASE("a packed journal gives the same scenario as its entries", "[scenario]") {
  const auto thread = thread_at(5, 32);
  std::vector<JournalEntry> entries{{.command = "tbreak k.cu:9",
                                     .target = ProgramTarget{"kernel"},
                                     .new_breakpoint = Breakpoint{1, {.location = "k.cu:9", .temporary = true}}},
                                    hit_by(thread, "run"),
                                    print_in(thread, "name", "\"caf\xe9\"")};
  for (int round = 0; round < 1000; ++round) entries.push_back(print_in(thread, "i", std::to_string(round)));
  entries.emplace_back(entry_in(thread, "print -lanes i")).lane_values = {
      {.expression = "i", .block_size = {8, 8, 1}, .first_thread = 32, .folds = {{{0, 1, 9}, "4", "13", "1"}}}};
  auto& hang = entries.emplace_back(entry_in(thread, "continue"));
  hang.stop = {.kind = StopKind::interrupt, .focus = thread};
  hang.summary = {.kind = ReportKind::hang, .groups = {{WaitState::spinning, 32, {.file = "k.cu", .line = 12}}}};
  hang.interrupted_after = std::chrono::milliseconds(2500);
  auto& end = entries.emplace_back(entry_in(thread, "continue"));
  end.exit = {.code = 3};
  end.last_output = "done\n";

  PackedJournal packed;
  for (const auto& entry : entries) packed.add(entry);
  const auto text = scenario_of(packed.unpack(), "/");
  CHECK(text == scenario_of(entries, "/"));
  CHECK(text.ends_with(R"(expect value i == 999
print -lanes i
expect value i == 4 in thread (0,4,0)
expect value i == 13 in thread (1,5,0)
interrupt-after 4s
continue
expect stop hang
expect threads 32 spinning
expect threads >= 32 spinning at k.cu:12
continue
expect output line "done"
expect exit 3
)"));
}

}  // namespace
}  // namespace warpsight::scenario
