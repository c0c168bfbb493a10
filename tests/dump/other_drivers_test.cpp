// Dumps of an H100 with driver 580, edited to be what other drivers and GPUs write.

#include <cudacoredump.h>

#include <cudadebugger.h>
#include <algorithm>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "debugger/dump/dump.hpp"
#include "tests/dump/dump_parts.hpp"
#include "tests/support/cuda_gdb_release.hpp"
#include "tests/support/debugging.hpp"

namespace warpsight::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

nlohmann::json explained(const DumpParts& parts) {
  const auto result = run_warpsight({"explain", "--json", scratch_file("edited.core", parts.bytes())});
  return nlohmann::json::parse(result.output).at("reports").at(0);
}

// Calls `change(part, offset)` for each row of each table of that type.
void for_each_row(DumpParts& parts, std::uint32_t type, const auto& change) {
  for (auto& part : parts.parts) {
    for (std::size_t row = 0; part.header.sh_type == type && row < part.bytes.size(); row += part.header.sh_entsize) {
      change(part, row);
    }
  }
}

DumpParts with_exception(const std::string& name, std::uint32_t code) {
  DumpParts parts(name);
  const auto replace = [&](std::size_t field) {
    return [code, field](DumpParts::Part& part, std::size_t row) {
      if (part.bytes.at(row + field) != 0) part.set(row + field, code);
    };
  };
  for_each_row(parts, CUDBG_SHT_SM_TABLE, replace(offsetof(CudbgSmTableEntry, exception)));
  for_each_row(parts, CUDBG_SHT_LN_TABLE, replace(offsetof(CudbgThreadTableEntry, exception)));
  return parts;
}

// One process with two GPUs: device 0 has the state of the first dump, and device 1 that of the second.
DumpParts on_two_gpus(DumpParts both, DumpParts second) {
  const auto shift = static_cast<std::uint32_t>(both.parts.size());
  const auto devices_at = &both.first(CUDBG_SHT_DEV_TABLE) - both.parts.data();
  auto& moved_devices = second.first(CUDBG_SHT_DEV_TABLE);
  moved_devices.set(offsetof(CudbgDeviceTableEntry, devId), 1);
  both.parts[devices_at].bytes += moved_devices.bytes;
  for_each_row(second, CUDBG_SHT_CTX_TABLE, [](DumpParts::Part& part, std::size_t row) {
    part.set(row + offsetof(CudbgContextTableEntry, deviceIdx), 1);
  });
  for (auto part : second.parts) {
    auto& header = part.header;
    header.sh_name = 0;
    if (header.sh_link == 0) {
      part = {};  // The tables of devices, strings and metadata are there already.
    } else if (&second.parts.at(header.sh_link) == &moved_devices) {
      header.sh_link = devices_at;
      header.sh_info = 1;
    } else {
      header.sh_link += shift;
    }
    both.parts.push_back(std::move(part));
  }
  return both;
}

}  // namespace

TEST_CASE("an error PC with no exception code is a fault, not a hang", "[dump][versions]") {
  const auto report = explained(with_exception("wild_read_O", CUDBG_EXCEPTION_NONE));
  CHECK(report["kind"] == "illegal_address");
  CHECK(report["exception_code"].is_null());
  CHECK(report["summary"] == explained(DumpParts("wild_read_O"))["summary"]);
}

TEST_CASE("the exception codes of newer drivers are known", "[dump][versions]") {
  const auto page_fault = explained(with_exception("wild_read_O", CUDBG_EXCEPTION_WARP_MMU_FAULT));
  CHECK(page_fault["kind"] == "illegal_address");
  CHECK(page_fault["summary"] == explained(DumpParts("wild_read_O"))["summary"]);
  CHECK(explained(with_exception("wild_read_O", 36))["kind"] == "syscall_error");
  CHECK(explained(with_exception("wild_read_O", 99))["kind"] == "unknown_exception");
}

TEST_CASE("a dump numbers the two cluster exceptions as the header does", "[dump][versions]") {
  CHECK(explained(DumpParts("cluster_gone_O"))["kind"] == "cluster_block_not_present");
  CHECK(explained(DumpParts("cluster_beyond_O"))["kind"] == "cluster_out_of_range");
}

TEST_CASE("a warp that an assert has left with no active lane is listed", "[dump][versions]") {
  auto parts = with_exception("wild_read_O", CUDBG_EXCEPTION_WARP_ASSERT);
  const auto before = open_dump(dump("wild_read_O"));
  const auto faulted = before->faults().at(0).warp;
  for_each_row(parts, CUDBG_SHT_WP_TABLE, [&](DumpParts::Part& part, std::size_t row) {
    if (static_cast<WarpId>(part.bytes.at(row + offsetof(CudbgWarpTableEntry, warpId))) == faulted) return;
    // The lane that the hardware calls active has exited.
    part.set(row + offsetof(CudbgWarpTableEntry, validLanesMask), std::uint32_t{0x7fffffff});
    part.set(row + offsetof(CudbgWarpTableEntry, activeLanesMask), std::uint32_t{0x80000000});
  });
  Debugging gpu(scratch_file("no_active_lane.core", parts.bytes()), {.read_dumps_directly = false});
  const auto listed = gpu.session.snapshot()->warps();
  const auto& truth = before->warps();
  REQUIRE(listed.size() == truth.size());
  CHECK(std::ranges::any_of(listed, [](const Warp& warp) { return warp.active.empty(); }));
  const auto identity = [](const Warp& warp) { return std::tuple(warp.slot, warp.block, warp.rank, warp.pc); };
  CHECK(std::ranges::equal(listed, truth, {}, identity, identity));
  CHECK_THAT(gpu.refusal("info cuda warps"), Catch::Matchers::ContainsSubstring("no active lane"));
  CHECK_THAT(gpu.run("info cuda lanes"), Catch::Matchers::ContainsSubstring("ThreadIdx"));
  CHECK_THAT(gpu.run("info cuda threads"), Catch::Matchers::ContainsSubstring("ThreadIdx"));
}

TEST_CASE("another warp that has failed the assert is not called paused", "[dump]") {
  const auto evidence = [](const DumpParts& parts) { return explained(parts)["evidence"].dump(); };
  auto parts = with_exception("wild_read_O", CUDBG_EXCEPTION_WARP_ASSERT);
  CHECK_THAT(evidence(parts), ContainsSubstring("paused at") && !ContainsSubstring("failed too"));
  for_each_row(parts, CUDBG_SHT_LN_TABLE, [](DumpParts::Part& part, std::size_t row) {
    part.set(row + offsetof(CudbgThreadTableEntry, exception), std::uint32_t{CUDBG_EXCEPTION_WARP_ASSERT});
  });
  CHECK_THAT(evidence(parts), ContainsSubstring("failed too") && !ContainsSubstring("paused at"));
}

TEST_CASE("cuda-gdb's answers give the same exception and cluster as the dump itself", "[dump][versions]") {
  const auto code = cuda_gdb_is_before({13, 1}) ? CUDBG_EXCEPTION_WARP_INVALID_PC : CUDBG_EXCEPTION_WARP_MMU_FAULT;
  const auto parts =
      GENERATE_COPY(DumpParts("cluster_gone_O"), DumpParts("cluster_beyond_O"), with_exception("wild_read_O", code));
  const auto file = scratch_file("through_gdb.core", parts.bytes());
  const auto direct = open_dump(file);
  Debugging gpu(file, {.read_dumps_directly = false});
  const auto asked = gpu.session.snapshot();
  CHECK(asked->faults().at(0).code == direct->faults().at(0).code);
  CHECK(asked->grids().at(0).cluster == direct->grids().at(0).cluster);
  CHECK(asked->cluster_of(asked->warps().back()) == direct->cluster_of(direct->warps().back()));
  CHECK(asked->warps().back().pc == direct->warps().back().pc);
}

TEST_CASE("a block's own cluster size counts, not the grid's", "[dump][versions]") {
  // The grid falls back to clusters of 1, and these blocks got the preferred size.
  DumpParts parts("cluster_beyond_O");
  parts.first(CUDBG_SHT_GRID_TABLE).set(offsetof(CudbgGridTableEntry, clusterDimX), 1);
  const auto snapshot = open_dump(scratch_file("preferred.core", parts.bytes()));
  const auto& warp = *std::ranges::find(snapshot->warps(), BlockIndex{}, &Warp::block);
  CHECK(snapshot->cluster_of(warp) == Extent{2, 1, 1});
  constexpr Address tile_of_second_block = (1 << 24) + 0x400;
  const auto read = snapshot->read(warp, {}, {MemorySpace::shared, tile_of_second_block + 7 * sizeof(int)}, 1);
  CHECK(std::get<std::vector<std::uint8_t>>(read).at(0) == 7);
  CHECK(explained(parts)["launch"]["cluster_dim"] == nlohmann::json{2, 1, 1});
}

TEST_CASE("a dump of the faulted contexts alone proves no address unmapped", "[dump][versions]") {
  DumpParts parts("wild_read_O_whole");
  parts.first(CUDBG_SHT_META_DATA).set(offsetof(CudbgMetaDataEntry, flags), 1U << 7);
  const auto snapshot = open_dump(scratch_file("faulted_only.core", parts.bytes()));
  CHECK(std::holds_alternative<Unreadable>(snapshot->read(snapshot->warps().at(0), {}, {.address = 8}, 4)));
}

TEST_CASE("a fault on the second of two GPUs is explained as it is alone", "[dump][versions]") {
  const auto both = on_two_gpus(DumpParts("hang_O"), DumpParts("wild_read_O"));
  const auto report = explained(both);
  CHECK(report["summary"] == explained(DumpParts("wild_read_O"))["summary"]);
  CHECK(report["launch"]["device"] == 1);

  Debugging gpu(scratch_file("two_gpus.core", both.bytes()), {.read_dumps_directly = GENERATE(true, false)});
  CHECK_THAT(gpu.run("explain"), ContainsSubstring("thread (41,0,0)") && ContainsSubstring("0x8023a0004000"));
  CHECK(gpu.run("cuda device block thread") == "block (5,0,0), thread (41,0,0), device 1\n");
  gpu.run("cuda device 0");
  CHECK_THAT(gpu.run("backtrace"), ContainsSubstring("hang"));
}

TEST_CASE("the same hang on two GPUs is not taken for one launch", "[dump][versions]") {
  const auto both = on_two_gpus(DumpParts("hang_O"), DumpParts("hang_O"));
  const auto groups = explained(both)["groups"];
  REQUIRE(groups.size() == 4);
  for (const auto& group : groups) {
    for (const std::size_t awaited : group["waits_for"]) CHECK(groups.at(awaited)["launch"] == group["launch"]);
  }
  CHECK_THAT(run_warpsight({"explain", scratch_file("two_gpus.core", both.bytes())}).output,
             ContainsSubstring("in hang<<<16,128>>>\n") && ContainsSubstring("in hang<<<16,128>>> on GPU 1\n"));
}

}  // namespace warpsight::testing
