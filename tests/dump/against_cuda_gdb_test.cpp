// The reader must see what cuda-gdb sees.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/machine/machine.hpp"
#include "tests/support/cuda_gdb_release.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight {
namespace {

// Questions for cuda-gdb, each with the reader's answer.
class Interview {
 public:
  void command(const std::string& line) { script_ += line + "\n"; }
  void expect(const std::string& expression, std::uint64_t value) {
    command(fmt::format(R"(printf "= {0} %llx\n", (unsigned long long) {0})", expression));
    expected_.push_back(fmt::format("= {} {:x}", expression, value));
  }
  void expect_memory(const std::string& space, Address address, const MemoryRead& read) {
    const auto* const bytes = std::get_if<std::vector<std::uint8_t>>(&read);
    if (bytes == nullptr) return;
    std::uint32_t word = 0;
    std::memcpy(&word, bytes->data(), sizeof word);
    expect(fmt::format("*(@{} unsigned*){:#x}", space, address), word);
    ++memory_questions;
  }

  // Returns all that cuda-gdb printed.
  std::string hold(const Path& dump) {
    const TemporaryFolder folder;
    write_file_atomically(folder / "script", script_);
    const auto result =
        run_process({.arguments = {local_machine()->require_tool("cuda-gdb"), "-nx", "-q", "-batch", "-ex",
                                   "target cudacore " + dump.string(), "-x", folder / "script"}});
    INFO(result.errors);
    std::vector<std::string> answers;
    for (const auto line : split_lines(result.output)) {
      if (line.starts_with("= ")) answers.emplace_back(line);
    }
    const auto [ours, theirs] = std::ranges::mismatch(expected_, answers);
    CHECK((ours == expected_.end() ? "" : *ours) == (theirs == answers.end() ? "" : *theirs));
    return result.output;
  }

  int memory_questions = 0;

 private:
  std::string script_;
  std::vector<std::string> expected_;
};

void ask_about_thread(Interview& interview, Snapshot& snapshot, const Warp& warp, LaneId lane) {
  const Grid& grid = *snapshot.grid_of(warp);
  const auto thread = thread_of(warp, lane, grid);
  interview.command(fmt::format("cuda device {} sm {} warp {} lane {}", number(warp.slot.device), number(warp.slot.sm),
                                number(warp.slot.warp), number(lane)));
  interview.expect("$pc", snapshot.lane_pcs({&warp, 1})[0][number(lane)]);
  const auto expect_triple = [&](const std::string& name, auto triple) {
    interview.expect(name + ".x", triple.x);
    interview.expect(name + ".y", triple.y);
    interview.expect(name + ".z", triple.z);
  };
  expect_triple("threadIdx", thread);
  expect_triple("blockIdx", warp.block);
  expect_triple("blockDim", grid.threads);
  expect_triple("gridDim", grid.blocks);

  const auto registers = snapshot.registers(warp);
  const auto& general = registers.general[number(lane)];
  REQUIRE(general.size() >= 6);
  for (std::size_t at = 0; at < general.size(); ++at) interview.expect(fmt::format("(unsigned) $R{}", at), general[at]);
  for (std::size_t at = 0; at < 12; ++at)
    interview.expect(fmt::format("(unsigned) $UR{}", at), registers.uniform.at(at));
  // Before 12.9, cuda-gdb finds no predicates in these dumps.
  for (int at = 0; at < 4 && !testing::cuda_gdb_is_before({12, 9}); ++at)
    interview.expect(fmt::format("$P{}", at), *registers.predicates[number(lane)] >> at & 1U);

  const auto read = [&](MemorySpace space, Address address) { return snapshot.read(warp, lane, {space, address}, 4); };
  interview.expect_memory("parameter", 0x210, read(MemorySpace::parameter, 0));
  interview.expect_memory("parameter", 0x214, read(MemorySpace::constant, 0x214));
  interview.expect_memory("shared", 0x404, read(MemorySpace::shared, 0x404));
  interview.expect_memory("local", general[1] + 4, read(MemorySpace::local, general[1] + 4));
  for (const auto& range : snapshot.allocations(warp.slot.device).value_or(std::vector<AddressRange>())) {
    interview.expect_memory("global", range.start + 0x9408, read(MemorySpace::global, range.start + 0x9408));
  }
  for (const auto& fault : snapshot.faults()) {
    if (fault.warp == warp.slot.warp && fault.sm == warp.slot.sm && fault.pc) interview.expect("$errorpc", *fault.pc);
  }
}

TEST_CASE("the dump reader agrees with cuda-gdb", "[dump]") {
  const std::string name =
      GENERATE("diverge_G", "pipeline_O", "wild_read_O_whole", "stack_overflow_G", "wild_read_O_bare");
  CAPTURE(name);
  const PlainDump dump(testing::dump(name));
  auto& snapshot = dump.snapshot();
  REQUIRE(!snapshot.warps().empty());
  Interview interview;
  for (const auto& warp : snapshot.warps()) {
    ask_about_thread(interview, snapshot, warp, warp.valid.first());
    ask_about_thread(interview, snapshot, warp, warp.valid.lanes().back());
  }
  const std::pair thread(snapshot.warps()[0], snapshot.warps()[0].valid.lanes().back());
  ask_about_thread(interview, snapshot, thread.first, thread.second);
  const auto returns = snapshot.return_addresses({&thread, 1}).at(0);
  CHECK(returns.empty() == (name != "stack_overflow_G"));
  for (const auto address : returns) {
    interview.command("up-silently");
    interview.expect("$pc", address);
  }
  interview.command("info cuda warps sm any");
  CHECK(interview.memory_questions > 0);

  const auto output = interview.hold(dump.path());
  if (testing::cuda_gdb_is_before({12, 4})) return;  // Its table of warps has offsets in place of addresses.
  std::vector<std::string> listed;
  for (auto line : split_lines(std::string_view(output).substr(output.find("Active Lanes Mask")))) {
    line = trim(line.substr(line.starts_with('*') ? 1 : 0));
    std::vector<std::string> words;
    while (words.size() < 4) words.emplace_back(take_word(line));
    if (parse_unsigned(words[0])) listed.push_back(join(words, " "));
  }
  std::vector<std::string> ours;
  for (const auto& warp : snapshot.warps()) {
    ours.push_back(fmt::format("{} {:#010x} {:#010x} {:#018x}", number(warp.slot.warp), warp.active.bits(),
                               (warp.valid & ~warp.active).bits(), warp.pc));
  }
  CHECK(ours == listed);
}

}  // namespace
}  // namespace warpsight
