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

Deed deed_in(const GpuFocus& thread, std::string command) {
  return {std::move(command), ProgramTarget{"kernel"}, thread};
}

Deed hit_by(const GpuFocus& thread, std::string command) {
  auto deed = deed_in(thread, std::move(command));
  deed.stop = {
      .kind = StopKind::breakpoint, .focus = thread, .place = {.file = "/src/k.cu", .line = 9}, .breakpoint = 1};
  return deed;
}

Deed print_in(const GpuFocus& thread, const std::string& expression, std::string value) {
  auto deed = deed_in(thread, "print " + expression);
  deed.values = {{"$1", expression, std::move(value)}};
  return deed;
}

TEST_CASE("a saved scenario depends on no warp's luck, place or addresses", "[scenario]") {
  const Deed set{.command = "break k.cu:9",
                 .target = ProgramTarget{"kernel"},
                 .new_breakpoint = Breakpoint{1, {.location = "k.cu:9"}}};
  const auto text = scenario_of(
      {set, hit_by(thread_at(3, 0), "run x"), hit_by(thread_at(5, 32), "continue"),
       print_in(thread_at(5, 32), "out", "(int *) 0x7ffdb8000000"), deed_in(thread_at(5, 34), "cuda lane 2"),
       print_in(thread_at(5, 34), "i", "674"), deed_in(thread_at(5, 34), "info cuda warps sm 105"),
       deed_in(thread_at(6, 0), "cuda sm 106 warp 0"), print_in(thread_at(6, 0), "i", "768")},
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

}  // namespace
}  // namespace warpsight::scenario
