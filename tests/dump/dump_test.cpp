#include "debugger/dump/dump.hpp"

#include <cudacoredump.h>
#include <cudadebugger.h>
#include <sys/stat.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "base/text.hpp"
#include "fuzz/dump_exercise.hpp"
#include "tests/dump/dump_parts.hpp"

namespace warpsight {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using testing::DumpParts;
using testing::scratch_file;

std::string packed_with(const std::string& packer, std::string_view bytes) {
  const auto result = run_process({.arguments = {packer, "-1", "-c"}}, bytes);
  REQUIRE(result.status.success());
  return result.output;
}

void check_refusal(std::string_view bytes, const std::string& cause) {
  const auto path = scratch_file("refused.core", bytes);
  CHECK_THROWS_WITH(open_dump(path), StartsWith(path.string() + ": ") && ContainsSubstring(cause));
  CHECK_THROWS_WITH(PlainDump(path), ContainsSubstring(cause));
}

TEST_CASE("a dump gives its launch, its fault and its code", "[dump]") {
  const auto snapshot = open_dump(testing::packed_dump("wild_read_O"));
  REQUIRE(snapshot->devices().size() == 1);
  CHECK(snapshot->devices()[0].name == "NVIDIA H100 80GB HBM3");
  CHECK(snapshot->devices()[0].architecture == "sm_90");
  REQUIRE(snapshot->faults().size() == 1);
  const auto& fault = snapshot->faults()[0];
  CHECK(fault.code == CUDBG_EXCEPTION_WARP_ILLEGAL_ADDRESS);
  const Warp* const warp = snapshot->warp_at({fault.device, fault.sm, *fault.warp});
  REQUIRE(warp != nullptr);
  CHECK(warp->block == BlockIndex{5, 0, 0});
  CHECK(warp->rank == 1);
  CHECK(contains(snapshot->code_at(fault.device, *fault.pc).value().relocated, "wild_read"));
  CHECK(!snapshot->code_at(fault.device, 0x1234567890));
}

TEST_CASE("only a dump with global memory proves an address unmapped", "[dump]") {
  const auto read_at = [](Snapshot& snapshot, MemorySpace space, Address address) {
    return snapshot.read(snapshot.warps()[0], LaneId{}, {space, address}, 4);
  };
  const auto light = open_dump(testing::packed_dump("wild_read_O_bare"));
  CHECK(!light->allocations({}));
  CHECK(holds_alternative<Unreadable>(read_at(*light, MemorySpace::global, 8)));
  CHECK(holds_alternative<Unreadable>(read_at(*light, MemorySpace::shared, 0)));
  CHECK(holds_alternative<Unmapped>(read_at(*light, MemorySpace::shared, 1024)));

  const auto whole = open_dump(testing::packed_dump("wild_read_O_whole"));
  const auto last = whole->allocations({}).value().back();
  CHECK(
      holds_alternative<std::vector<std::uint8_t>>(read_at(*whole, MemorySpace::generic, last.start + last.size - 4)));
  CHECK(holds_alternative<Unmapped>(read_at(*whole, MemorySpace::global, last.start + last.size - 3)));
  CHECK(holds_alternative<std::vector<std::uint8_t>>(read_at(*whole, MemorySpace::global, last.start - 2)));
}

TEST_CASE("packed dumps are known by content", "[dump]") {
  const std::string packer = GENERATE("gzip", "xz", "zstd");
  CAPTURE(packer);
  const auto plain = read_file(testing::dump("wild_read_O_bare"));
  const auto packed = packed_with(packer, plain);
  const auto in_two_streams = packed_with(packer, plain.substr(0, 40)) + packed_with(packer, plain.substr(40));
  for (const auto& bytes : {packed, in_two_streams}) {
    const auto path = scratch_file("no_extension", bytes);
    CHECK(is_dump(path));
    CHECK(open_dump(path)->warps().size() == 4);
    Path copy;
    {
      const PlainDump unpacked(path);
      copy = unpacked.path();
      CHECK(read_file(copy) == plain);
      CHECK(status(copy).permissions() == (std::filesystem::perms::owner_read | std::filesystem::perms::owner_write));
    }
    CHECK(!exists(copy));
  }
  check_refusal(packed.substr(0, packed.size() / 2), "cut short");
  check_refusal(packed.substr(0, packed.size() - 2), "cut short");
  check_refusal(std::string(packed).replace(packed.size() / 2, 64, 64, 'x'), packer);
  check_refusal(packed_with(packer, std::string(1 << 20, 'x')), "not a GPU core dump");
  CHECK(!is_dump(scratch_file("text.packed", packed_with(packer, "hello"))));
}

TEST_CASE("a plain dump is not copied for cuda-gdb", "[dump]") {
  CHECK(PlainDump(testing::dump("hang_O")).path() == testing::dump("hang_O"));
}

TEST_CASE("truncated and foreign files are refused with their cause", "[dump]") {
  CHECK(is_dump(testing::packed_dump("truncated")));
  check_refusal(read_file(testing::dump("truncated")), "skip_constbank_memory");
  const auto whole = read_file(testing::dump("hang_O"));
  check_refusal(whole.substr(0, whole.size() - 1), "truncated");
  check_refusal(whole.substr(0, 30), "cut short");
  check_refusal("", "empty");
  check_refusal("#!/bin/sh\n", "no ELF header");
  check_refusal(DumpParts("hang_O").first(CUDBG_SHT_RELF_IMG).bytes, "cubin");
  auto host = read_file("/bin/sh");
  check_refusal(host, "host program");
  host[offsetof(Elf64_Ehdr, e_type)] = ET_CORE;
  check_refusal(host, "CPU core dump");

  CHECK_THROWS_WITH(open_dump(testing::scratch_folder() / "absent"), ContainsSubstring("No such file"));
  CHECK_THROWS_WITH(open_dump(testing::scratch_folder()), ContainsSubstring("folder"));
  CHECK_THROWS_WITH(open_dump("/dev/zero"), ContainsSubstring("device"));
  const auto pipe = testing::scratch_folder() / "unwritten.pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  CHECK(!is_dump(pipe));
  CHECK_THROWS_WITH(open_dump(pipe), ContainsSubstring("empty"));
}

TEST_CASE("corrupt dumps are refused", "[dump]") {
  const DumpParts good("hang_O");
  const auto refuse = [&](const std::string& cause, auto change) {
    auto parts = good;
    change(parts);
    check_refusal(parts.bytes(), cause);
  };
  refuse("claims more", [](DumpParts& dump) { dump.parts[0].header.sh_size = ~0ULL; });
  refuse("no table of devices", [](DumpParts& dump) { dump.first(CUDBG_SHT_DEV_TABLE).header.sh_type = SHT_NOTE; });
  refuse("impossible size", [](DumpParts& dump) { dump.first(CUDBG_SHT_WP_TABLE).header.sh_entsize = 0; });
  refuse("more than 32 entries", [](DumpParts& dump) { dump.first(CUDBG_SHT_LN_TABLE).bytes.append(56, '\0'); });
  refuse("missing", [](DumpParts& dump) { dump.first(CUDBG_SHT_LN_TABLE).bytes.resize(56); });
  refuse("no launch", [](DumpParts& dump) { dump.first(CUDBG_SHT_CTA_TABLE).set(0, 99); });
  refuse("impossible shape",
         [](DumpParts& dump) { dump.first(CUDBG_SHT_GRID_TABLE).set(offsetof(CudbgGridTableEntry, blockDimX), 0); });
  refuse("share a slot",
         [](DumpParts& dump) { dump.first(CUDBG_SHT_WP_TABLE).set(offsetof(CudbgWarpTableEntry, warpId), 1); });

  const auto with_size = [&](std::uint64_t size) {
    auto bytes = good.bytes();
    const auto headers = bytes.size() - good.parts.size() * sizeof(Elf64_Shdr);
    std::memcpy(&bytes[headers + sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size)], &size, sizeof size);
    return bytes;
  };
  check_refusal(with_size(1ULL << 60), "beyond the end");
  check_refusal(with_size(good.bytes().size() - 100), "overlap");
}

TEST_CASE("entries of older and newer drivers are read", "[dump]") {
  const auto [warp_size, lane_size] = GENERATE(std::pair(32, 48), std::pair(200, 96));
  DumpParts dump("hang_O");
  for (auto& part : dump.parts) {
    if (part.header.sh_type != CUDBG_SHT_WP_TABLE && part.header.sh_type != CUDBG_SHT_LN_TABLE) continue;
    const std::size_t size = part.header.sh_type == CUDBG_SHT_WP_TABLE ? warp_size : lane_size;
    std::string resized;
    for (std::size_t at = 0; at < part.bytes.size(); at += part.header.sh_entsize) {
      auto entry = part.bytes.substr(at, part.header.sh_entsize);
      entry.resize(size, '\x7f');
      resized += entry;
    }
    part.bytes = resized;
    part.header.sh_entsize = size;
  }
  dump.parts[0].header.sh_size = dump.parts.size();  // Extended numbering too.
  const auto changed = open_dump(scratch_file("resized.core", dump.bytes()));
  const auto original = open_dump(testing::dump("hang_O"));
  REQUIRE(changed->warps().size() == 4);
  CHECK(changed->warps()[1].pc == original->warps()[1].pc);
  CHECK(changed->registers(changed->warps()[3]).general == original->registers(original->warps()[3]).general);
  CHECK(changed->shared_size(changed->warps()[0]) == 1024);
}

TEST_CASE("each device of a dump has its own warps and code", "[dump]") {
  DumpParts both("hang_O");
  DumpParts second("wild_read_O");
  auto device = second.first(CUDBG_SHT_DEV_TABLE);
  device.set(offsetof(CudbgDeviceTableEntry, devId), 1);
  both.first(CUDBG_SHT_DEV_TABLE).bytes += device.bytes;
  const auto shift = both.parts.size();
  for (auto part : second.parts) {
    if (part.header.sh_link == 0) {
      part = {};
    } else if (part.header.sh_link == 1) {
      part.header.sh_info = 1;
    } else {
      part.header.sh_link += shift;
    }
    both.parts.push_back(part);
  }
  const auto snapshot = open_dump(scratch_file("two_devices.core", both.bytes()));
  REQUIRE(snapshot->devices().size() == 2);
  REQUIRE(snapshot->warps().size() == 8);
  CHECK(snapshot->warps().front().block.x == 7);
  CHECK(snapshot->warps().back().block.x == 5);
  CHECK(snapshot->grid_of(snapshot->warps().back())->blocks.x == 8);
  const auto& fault = snapshot->faults().at(0);
  CHECK(fault.device == DeviceId{1});
  CHECK(snapshot->code_at(DeviceId{1}, *fault.pc));
  CHECK(!snapshot->code_at(DeviceId{0}, *fault.pc));
}

TEST_CASE("an exception whose warp has exited is still a fault", "[dump]") {
  DumpParts dump("hang_O");
  dump.first(CUDBG_SHT_SM_TABLE).set(offsetof(CudbgSmTableEntry, exception), 17);
  const auto snapshot = open_dump(scratch_file("sm_exception.core", dump.bytes()));
  REQUIRE(snapshot->faults().size() == 1);
  CHECK(!snapshot->faults()[0].warp);
  CHECK(snapshot->faults()[0].code == CUDBG_EXCEPTION_CLUSTER_OUT_OF_RANGE_ADDRESS);
}

TEST_CASE("mutated dumps are explained or refused", "[dump]") {
  const std::string name = GENERATE("pipeline_O", "wild_read_O_bare");
  const DumpParts good(name);
  std::vector<std::size_t> targets;
  for (std::size_t at = 0; at < good.parts.size(); ++at) {
    const auto& part = good.parts[at];
    // Changed code would cost a run of nvdisasm each time; later lanes are like the first.
    const bool is_code = part.header.sh_type == CUDBG_SHT_RELF_IMG || part.header.sh_type == CUDBG_SHT_ELF_IMG;
    const bool of_lane = good.parts[part.header.sh_link].header.sh_type == CUDBG_SHT_LN_TABLE;
    if (!is_code && !part.bytes.empty() && (!of_lane || part.header.sh_info == 0)) targets.push_back(at);
  }
  const auto whole = good.bytes();
  const auto headers = whole.size() - good.parts.size() * sizeof(Elf64_Shdr);
  const auto machine = local_machine();
  sass::Disassembler disassembler(machine);
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same cases every time.
  int accepted = 0;
  constexpr int rounds = 80;
  for (int round = 0; round < rounds; ++round) {
    auto bytes = whole;
    for (int change = 0; change < 4; ++change) {
      const auto at = headers + targets[random() % targets.size()] * sizeof(Elf64_Shdr);
      Elf64_Shdr header;
      std::memcpy(&header, &whole[at], sizeof header);
      const auto spot = change == 0 ? at + random() % sizeof header
                                    : header.sh_offset + random() % std::min<std::size_t>(header.sh_size, 140);
      bytes[spot] = static_cast<char>(random() % 3 == 0 ? 0xff : random());
    }
    CAPTURE(name, round);
    accepted += fuzz::exercise_dump(scratch_file("mutated.core", bytes), machine, disassembler) ? 1 : 0;
  }
  CHECK(accepted > rounds / 10);
  CHECK(accepted < rounds);
}

}  // namespace
}  // namespace warpsight
