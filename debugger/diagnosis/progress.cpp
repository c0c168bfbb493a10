#include "debugger/diagnosis/progress.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "debugger/diagnosis/hangs/details.hpp"

namespace warpsight {
namespace {

// Each costs a live process some round trips.
constexpr std::size_t most_sampled_threads = 12;

// A thread at a barrier inside a polling loop passes it again and again, and gets nowhere.
const hangs::WaitSite& outer_site_of(const hangs::LaneGroup& lane_group) {
  const auto& running = lane_group.position->where.running;
  return running.loop != nullptr && running.facts->polls_something() ? running : *lane_group.site;
}

bool is_at_work(const hangs::LaneGroup& lane_group) {
  const auto& site = *lane_group.site;
  if (site.facts == nullptr) return site.state == WaitState::computing || site.state == WaitState::sleeping;
  if (site.facts->invariant || site.facts->polls_something()) return false;
  return site.state == WaitState::computing || site.facts->has_exit;
}

// What would differ if the thread had got past its wait and come back to it.
std::vector<std::uint64_t> registers_to_compare(Snapshot& snapshot, const hangs::LaneGroup& lane_group) {
  const LaneId lane = lane_group.lanes.first();
  const auto* const facts = outer_site_of(lane_group).facts;
  const auto registers = snapshot.lane_registers(*lane_group.warp, lane);
  std::vector<std::uint64_t> state;
  const auto add = [&](sass::RegisterFile file, const std::vector<std::uint32_t>& values) {
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (facts == nullptr || !facts->changing.contains({file, static_cast<std::uint16_t>(at)}))
        state.push_back(values[at]);
    }
  };
  add(sass::RegisterFile::general, registers.general[number(lane)]);
  // Lanes that run elsewhere write the warp's uniform registers too.
  if (lane_group.lanes == lane_group.warp->valid) add(sass::RegisterFile::uniform, registers.uniform);
  return state;
}

}  // namespace

struct ProgressWatch::Sample {
  using Thread = std::pair<WarpSlot, LaneId>;
  struct ThreadSample {
    std::vector<std::uint64_t> registers;
    std::optional<PolledWord> polled;
  };
  struct OfLaunch {
    std::vector<std::tuple<BlockIndex, std::uint32_t, std::uint32_t>> warps;  // Block, rank and valid lanes.
    std::map<std::tuple<WarpSlot, Address, std::vector<Address>>, LaneMask> sites;
    std::map<Thread, ThreadSample> threads;
    bool at_work = false;

    Progress since(const OfLaunch& earlier) const {
      if (warps != earlier.warps) return Progress::advancing;
      if (at_work || earlier.at_work || sites != earlier.sites) return Progress::busy;
      for (const auto& [thread, now] : threads) {
        const auto then = earlier.threads.find(thread);
        if (then == earlier.threads.end()) continue;
        const auto& before = then->second.polled;
        const bool word_changed = now.polled && before && now.polled->address == before->address && now.polled->value &&
                                  before->value && now.polled->value != before->value;
        // One of the two may lack the uniform registers, which come last.
        const auto [ours, theirs] = std::ranges::mismatch(now.registers, then->second.registers);
        const bool register_changed = ours != now.registers.end() && theirs != then->second.registers.end();
        if (register_changed || word_changed) return Progress::busy;
      }
      return Progress::stalled;
    }
  };

  Sample(Snapshot& snapshot, sass::Disassembler& disassembler) {
    hangs::Census census(snapshot, disassembler);
    std::set<std::tuple<GridId, Address, std::vector<Address>>> sampled;
    std::vector<const hangs::LaneGroup*> chosen;
    for (const auto& lane_group : census.lane_groups()) {
      const Warp& warp = *lane_group.warp;
      auto& grid = launches[{warp.slot.device, warp.grid}];
      if (lane_group.lanes.has(warp.valid.first())) grid.warps.emplace_back(warp.block, warp.rank, warp.valid.bits());
      const auto& site = outer_site_of(lane_group);
      auto& lanes = grid.sites[{warp.slot, site.pc, site.returns}];
      lanes = lanes | lane_group.lanes;
      grid.at_work = grid.at_work || is_at_work(lane_group);
      if (chosen.size() < most_sampled_threads && sampled.emplace(warp.grid, site.pc, site.returns).second) {
        chosen.push_back(&lane_group);
      }
    }
    for (const auto* const lane_group : chosen) {
      const Warp& warp = *lane_group->warp;
      auto& grid = launches[{warp.slot.device, warp.grid}];
      if (grid.at_work) continue;
      grid.threads[{warp.slot, lane_group->lanes.first()}] = {
          registers_to_compare(snapshot, *lane_group),
          hangs::details_of(snapshot, census.code(warp.slot.device), *lane_group, lane_group->lanes.first()).polled};
    }
  }

  // One launch may be waiting for another, so the liveliest of those that have stayed speaks for all.
  Progress since(const Sample& earlier) const {
    std::set<Progress> found;
    for (const auto& [key, grid] : launches) {
      if (earlier.launches.contains(key)) found.insert(grid.since(earlier.launches.at(key)));
    }
    if (found.empty() || found.contains(Progress::advancing)) return Progress::advancing;
    return found.contains(Progress::busy) ? Progress::busy : Progress::stalled;
  }

  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  std::map<std::pair<DeviceId, GridId>, OfLaunch> launches;
};

const ProgressFinding& ProgressWatch::observe(Snapshot& snapshot, sass::Disassembler& disassembler) {
  auto sample = std::make_shared<const Sample>(snapshot, disassembler);
  const auto progress = last_ ? sample->since(*last_) : Progress::unknown;
  if (!last_ || progress != finding_.progress) {
    since_ = (last_ ? last_ : sample)->time;
    finding_ = {progress, last_ ? 1 : 0};
  }
  ++finding_.samples;
  finding_.seconds = std::chrono::duration<double>(sample->time - since_).count();
  last_ = std::move(sample);
  return finding_;
}

}  // namespace warpsight
