// Reports on generated kernels that have one planted bad thread: see kernels.py and collect.py.

#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <iterator>
#include <map>
#include <set>

#include "base/text.hpp"
#include "debugger/diagnosis/faults/fault.hpp"
#include "debugger/dump/dump.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight {
namespace {

// One grid of a dump, as if no other had run. A light view also lacks what a light dump lacks.
class OneGrid : public Snapshot {
 public:
  OneGrid(Snapshot& whole, const Grid& grid, bool is_light) : whole_(whole), grids_{grid}, is_light_(is_light) {
    std::ranges::copy_if(whole.warps(), std::back_inserter(warps_),
                         [&](const Warp& warp) { return warp.grid == grid.id; });
    std::ranges::copy_if(whole.faults(), std::back_inserter(faults_), [&](const Fault& fault) {
      return fault.warp && warp_at({fault.device, fault.sm, *fault.warp}) != nullptr;
    });
  }

  const std::vector<Device>& devices() override { return whole_.devices(); }
  const std::vector<Grid>& grids() override { return grids_; }
  const std::vector<Warp>& warps() override { return warps_; }
  const std::vector<Fault>& faults() override { return faults_; }
  std::vector<PerLane<Address>> lane_pcs(std::span<const Warp> warps) override { return whole_.lane_pcs(warps); }
  std::vector<std::vector<Address>> return_addresses(std::span<const std::pair<Warp, LaneId>> threads) override {
    return whole_.return_addresses(threads);
  }
  WarpRegisters registers(const Warp& warp) override { return whole_.registers(warp); }
  MemoryRead read(const Warp& warp, LaneId lane, MemoryLocation location, std::size_t size) override {
    const bool is_left_out = location.space == MemorySpace::global || location.space == MemorySpace::constant;
    return is_light_ && is_left_out ? Unreadable{} : whole_.read(warp, lane, location, size);
  }
  std::optional<std::uint32_t> shared_size(const Warp& warp) override { return whole_.shared_size(warp); }
  std::optional<GenericWindows> windows(const Warp& warp) override { return whole_.windows(warp); }
  std::optional<std::vector<AddressRange>> allocations(DeviceId device) override {
    return is_light_ ? std::nullopt : whole_.allocations(device);
  }
  std::optional<CodeImage> code_at(DeviceId device, Address pc) override { return whole_.code_at(device, pc); }
  bool is_dump() const override { return true; }

 private:
  Snapshot& whole_;
  std::vector<Grid> grids_;
  std::vector<Warp> warps_;
  std::vector<Fault> faults_;
  bool is_light_;
};

struct Planted {
  std::uint64_t line = 0;
  std::uint64_t thread = 0;
  std::set<Address> addresses;  // None for shared memory.
};

std::map<std::string, Planted> planted_in(const std::string& answers) {
  std::map<std::string, Planted> all;
  for (const auto line : split_lines(answers)) {
    const auto words = split(line, ' ');
    auto& planted = all[std::string(words.at(0))] = {*parse_unsigned(words.at(1)), *parse_unsigned(words.at(2)), {}};
    for (const auto word : std::span(words).subspan(3)) planted.addresses.insert(*parse_unsigned(word));
  }
  return all;
}

// "exact", "hoisted", "no address", "no thread", or "false" and what is.
std::string judge_report(const Report& report, const Planted& planted, Snapshot& snapshot) {
  const auto frame = std::ranges::find_if(report.frames, [](const Frame& it) { return it.file.ends_with(".cu"); });
  if (frame == report.frames.end() || !report.access) return "false line";
  // When the compiler hoists a load, out of a loop or into the iteration before, its line table may give it another
  // line.
  const bool is_hoisted =
      frame->line != planted.line && report.access->direction == "read" && !report.instruction.starts_with("LD.");
  if (frame->line != planted.line && !is_hoisted) return "false line";
  const auto space = planted.addresses.empty() ? MemorySpace::shared : MemorySpace::global;
  if (report.access->space != space && report.access->space != MemorySpace::generic) return "false space";
  const auto names_another_pointer = [](const std::string& it) {
    return it.starts_with("The address is ") && contains(it, "parameter") && !contains(it, "parameter 1");
  };
  if (std::ranges::any_of(report.evidence, names_another_pointer)) return "false pointer";
  const auto& culprit = *report.culprit;
  if (snapshot.warp_at(*culprit.warp)->rank != planted.thread / lanes_per_warp) return "false warp";
  const auto lane = LaneMask::only(static_cast<LaneId>(planted.thread % lanes_per_warp));
  if (culprit.threads.empty()) return (culprit.candidates & lane).empty() ? "false candidates" : "no thread";
  if (culprit.threads.size() != 1 || culprit.guilty != lane) return "false thread";
  const auto address = culprit.threads[0].address;
  if (!planted.addresses.empty() && !address) return "no address";
  if (!planted.addresses.empty() && !planted.addresses.contains(*address)) return "false address";
  return is_hoisted ? "hoisted" : "exact";
}

// For each view, whole or light, and each verdict: the kernels that got it, each with the gist of its report.
using Verdicts = std::map<std::string, std::map<std::string, std::vector<std::string>>>;

void judge_batch(const Path& path, Verdicts& verdicts) {
  auto planted = planted_in(read_file(Path(path).replace_extension(".txt")));
  const auto dump = open_dump(path);
  sass::Disassembler disassembler(local_machine());
  for (const auto& grid : dump->grids()) {
    for (const bool is_light : {false, true}) {
      OneGrid view(*dump, grid, is_light);
      if (view.faults().empty() || (!is_light && !dump->allocations(grid.device))) continue;
      const auto report = diagnose_fault(view, disassembler).value();
      const auto name = report.grid->kernel.substr(0, report.grid->kernel.find('('));
      verdicts[is_light ? "light" : "whole"][judge_report(report, planted.at(name), view)].push_back(
          fmt::format("{} at {}, {}: {}; {}", name, place(report.frames.back()), report.instruction, report.verdict,
                      report.culprit->reason));
    }
  }
}

Verdicts judge_folder(const Path& folder) {
  Verdicts verdicts;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".core") judge_batch(entry.path(), verdicts);
  }
  for (const auto& [view, kernels] : verdicts) {
    for (const auto& [verdict, names] : kernels) {
      CAPTURE(view, verdict, names.front());
      CHECK_FALSE(verdict.starts_with("false"));
    }
  }
  return verdicts;
}

TEST_CASE("no report on a sample of generated kernels says anything false", "[generated]") {
  const TemporaryFolder folder;
  REQUIRE(run_process({{"tar", "-xJf", testing::project_file("tests/data/generated.tar.xz"), "-C", folder.path()}})
              .status.success());
  auto verdicts = judge_folder(folder.path());
  CHECK(verdicts["whole"]["exact"].size() >= 70);
  CHECK(verdicts["light"]["exact"].size() >= 70);
}

// WARPSIGHT_GENERATED is a folder that collect.py has filled.
TEST_CASE("generated kernels are counted by verdict", "[.count-generated]") {
  const char* const folder = std::getenv("WARPSIGHT_GENERATED");
  REQUIRE(folder != nullptr);
  for (const auto& [view, kernels] : judge_folder(folder)) {
    for (const auto& [verdict, names] : kernels) {
      fmt::print("{}, {}: {}\n", view, verdict, names.size());
      if (verdict != "exact") fmt::print("  {}\n", join(names, "\n  "));
    }
  }
}

}  // namespace
}  // namespace warpsight
