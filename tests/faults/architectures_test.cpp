// The same kernels compiled for each architecture must decode to the same accesses and compute the same addresses.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "base/text.hpp"
#include "debugger/dataflow/access_tracer.hpp"
#include "debugger/dataflow/emulator.hpp"
#include "tests/faults/staged_warp.hpp"

namespace warpsight {
namespace {

using sass::Direction;
using testing::StagedWarp;

struct ExpectedAccess {
  std::string kernel;
  MemorySpace space;
  Direction direction;
  std::uint32_t bytes;
  // From `base`, or in another space from lane 0's. Empty for a lane that makes no access.
  std::function<std::optional<std::int64_t>(std::int64_t thread)> offset;
};

std::optional<std::int64_t> clamped_offset(std::int64_t thread) {
  const auto index =
      std::min(std::max<std::int64_t>(thread - 4, 0) * StagedWarp::step, std::int64_t{200}) ^ (thread >> 2 & 5);
  return thread % 4 == 1 ? std::nullopt : std::optional(4 * std::abs(index - 50));
}

std::vector<ExpectedAccess> expected_accesses() {
  constexpr auto step = StagedWarp::step;
  constexpr auto stride = StagedWarp::stride;
  constexpr auto block = StagedWarp::block;
  using enum MemorySpace;
  return {
      {"scaled_read", global, Direction::read, 4, [](auto t) { return 4 * ((block * 32 + t) * step - 7); }},
      {"wide_write", global, Direction::write, 16, [](auto t) { return 16 * (t * stride + block); }},
      {"gathered_byte", global, Direction::write, 1, [](auto t) { return StagedWarp::row(t) * stride - t; }},
      {"uniform_base", global, Direction::write, 2, [](auto t) { return block * stride + 2 * t; }},
      {"divided", global, Direction::write, 8,
       [](auto t) { return 8 * ((t * 1000 - 9000) / step * stride + (t * 1000 - 9000) % step); }},
      {"clamped", global, Direction::write, 4, clamped_offset},
      {"reduction", global, Direction::atomic, 8, [](auto t) { return 8 * (t % 5); }},
      {"exchange", global, Direction::atomic, 4, [](auto t) { return 4 + 4 * t; }},
      {"generic_read", generic, Direction::read, 4, [](auto t) { return 4 + 4 * t; }},
      {"asynchronous_copy", global, Direction::read, 16, [](auto t) { return 16 * t * stride; }},
      {"shared_write", shared, Direction::write, 8, [](auto t) { return 8 * t * step; }},
      {"shared_atomic", shared, Direction::atomic, 4,
       [](auto t) { return 4 * (StagedWarp::row(t) - StagedWarp::row(0)); }},
      {"constant_read", constant, Direction::read, 2, [](auto t) { return 2 * t * step; }},
      {"local_write", local, Direction::write, 4, {}},
  };
}

// The one access of that kind on the kernel's marked line.
std::pair<Address, std::size_t> find_marked_access(const sass::Function& function, const ExpectedAccess& expected) {
  const auto source = read_file(testing::project_file("tests/data/programs/accesses.cu"));
  const auto line =
      1 + std::count(source.begin(), source.begin() + static_cast<long>(source.find("// " + expected.kernel)), '\n');
  std::vector<std::pair<Address, std::size_t>> found;
  for (const auto& instruction : function.instructions) {
    CHECK(written_registers(instruction));
    const auto accesses = accesses_of(instruction);
    for (std::size_t at = 0; at < accesses.size(); ++at) {
      const auto& access = accesses[at];
      if (access.space == expected.space && access.direction == expected.direction && access.bytes == expected.bytes &&
          function.frames_at(instruction.address).back().line == line) {
        found.emplace_back(instruction.address, at);
      }
    }
  }
  REQUIRE_FALSE(found.empty());
  return found.back();
}

TEST_CASE("accesses decode, and their addresses are computed, on every architecture", "[faults]") {
  const int architecture = GENERATE(75, 80, 89, 90, 100, 120);
  const auto cubin = testing::loaded(testing::accesses_cubin(architecture));
  sass::Disassembler disassembler(local_machine());
  for (const auto& expected : expected_accesses()) {
    if (architecture < 80 && expected.kernel == "asynchronous_copy") continue;
    CAPTURE(architecture, expected.kernel);
    StagedWarp snapshot(cubin, expected.kernel);
    const auto function = disassembler.function_at(snapshot, DeviceId{}, snapshot.warps()[0].pc);
    REQUIRE(function->missing.empty());
    CHECK(function->architecture == static_cast<std::uint32_t>(architecture));
    const auto [pc, access] = find_marked_access(*function, expected);
    if (!expected.offset) continue;

    dataflow::WarpFacts facts(snapshot, snapshot.warps()[0]);
    const auto replays = dataflow::AccessTracer(facts, disassembler, function, pc).replay(access);
    REQUIRE(replays.size() == lanes_per_warp);
    const bool is_wide = expected.space == MemorySpace::global || expected.space == MemorySpace::generic;
    const auto origin = is_wide ? StagedWarp::base : replays[0].accesses.at(0).address;
    for (std::uint32_t lane = 0; lane < 31; ++lane) {
      CAPTURE(lane);
      const auto& accesses = replays[lane].accesses;
      const auto offset = expected.offset(lane);
      REQUIRE(accesses.empty() == !offset);
      if (offset)
        REQUIRE(accesses[0].address == ((origin + *offset) & (is_wide ? dataflow::all_bits : dataflow::word_bits)));
    }
  }
}

// As a live process above sm_90 is: it gives no windows, but its constant bank and its generic addresses can be read.
class WithoutWindows : public StagedWarp {
 public:
  static constexpr Address shared = 0x7e0300000000;
  static constexpr Address local = 0x7e01ff000000;

  using StagedWarp::StagedWarp;
  std::optional<GenericWindows> windows(const Warp& /*warp*/) override { return std::nullopt; }
  WarpRegisters registers(const Warp& /*warp*/) override {
    WarpRegisters all;
    all.general[31] = {0x400, shared >> 32, 0x1000, 0x7e04};
    return all;
  }
  MemoryRead read(const Warp& warp, LaneId lane, MemoryLocation location, std::size_t size) override {
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(&local);
    if (location.space == MemorySpace::constant && location.address == 0x2f8 && size == 8)
      return std::vector(bytes, bytes + 8);
    const bool is_global = location.address >> 32 == 0x7e02 && location.space != MemorySpace::parameter;
    if (is_global || (location.space == MemorySpace::generic && location.address == shared))
      return std::vector<std::uint8_t>(size);
    return StagedWarp::read(warp, lane, location, size);
  }
};

TEST_CASE("above sm_90 the address windows are found, and the code that reads them is followed", "[faults]") {
  const int architecture = GENERATE(100, 120);
  WithoutWindows snapshot(testing::loaded(testing::accesses_cubin(architecture)), "generic_read");
  dataflow::WarpFacts facts(snapshot, snapshot.warps()[0]);
  CHECK(facts.resolve(MemorySpace::generic, WithoutWindows::local + 0xfffdc0).space == MemorySpace::local);
  CHECK(facts.resolve(MemorySpace::generic, WithoutWindows::shared + 0x400).space == MemorySpace::shared);
  CHECK(facts.resolve(MemorySpace::generic, 0x7e0200000400).space == MemorySpace::global);

  dataflow::LaneEnvironment lane(facts, LaneId{31});
  dataflow::Emulator emulator(lane);
  for (const auto* const text : {"LDC.64 R2, c[0x0][0x2f8]", "S2UR UR4, SR_SWINHI", "MOV R4, UR4"})
    emulator.step(dataflow::effect_of(sass::parse_instruction(text)));
  CHECK(emulator.value_of(3).bits.is(WithoutWindows::local >> 32));
  CHECK(emulator.value_of(4).bits.is(WithoutWindows::shared >> 32));
}

}  // namespace
}  // namespace warpsight
