// How many resident warps or threads are in a state or at a line. A warp counts when any of its threads does.

#include <algorithm>
#include <array>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/diagnosis/warp_map.hpp"
#include "debugger/model/report.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/scenario/check.hpp"
#include "debugger/scenario/comparison.hpp"
#include "debugger/scenario/places.hpp"

namespace warpsight::scenario {
namespace {

// Where threads are, as a report would say it: at the barrier that they wait at or the trap that they ran, and not at
// the instruction after it.
class Locator {
 public:
  Locator(Session& session, Snapshot& snapshot, std::shared_ptr<const Report> report)
      : session_(session), snapshot_(snapshot), report_(std::move(report)) {}

  const WaitGroup* group_of(const Warp& warp, LaneId lane, const Grid& grid) const {
    if (!report_ || !report_->hang) return nullptr;
    return warpsight::group_of(*report_->hang, grid.device, grid.id, warp.block, thread_of(warp, lane, grid));
  }

  const std::vector<Frame>& frames_of(const Warp& warp, LaneId lane, Address pc) {
    if (report_ && report_->culprit && report_->culprit->warp == warp.slot && report_->culprit->present.has(lane)) {
      return report_->frames;
    }
    auto& disassembler = session_.disassembler();
    const auto [own, is_new] = by_pc_.try_emplace({warp.slot.device, pc});
    if (is_new) own->second = disassembler.stack(snapshot_, warp.slot.device, pc);
    if (std::ranges::any_of(own->second, is_user_code)) return own->second;
    // Inside one of the toolkit's functions, only the call stack tells the user's line.
    const auto [called, is_new_call] = by_warp_.try_emplace({warp.slot, pc});
    if (is_new_call) {
      const std::vector<std::pair<Warp, LaneId>> thread{{warp, lane}};
      called->second = disassembler.stack(snapshot_, warp.slot.device, pc, snapshot_.return_addresses(thread).at(0));
    }
    return called->second;
  }

 private:
  Session& session_;
  Snapshot& snapshot_;
  std::shared_ptr<const Report> report_;
  std::map<std::pair<DeviceId, Address>, std::vector<Frame>> by_pc_;
  std::map<std::pair<WarpSlot, Address>, std::vector<Frame>> by_warp_;
};

// How many threads of the wanted blocks are in each state and place. A failure lists them.
using ThreadCounts = std::map<std::string, std::uint64_t>;

std::string summary_of(const ThreadCounts& counts) {
  constexpr std::size_t most_listed = 6;
  std::vector<std::pair<std::string, std::uint64_t>> entries(counts.begin(), counts.end());
  std::ranges::stable_sort(entries, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> parts;
  for (const auto& [label, count] : entries) {
    parts.push_back(parts.size() == most_listed ? "..." : with_commas(count) + label);
    if (parts.size() > most_listed) break;
  }
  return parts.empty() ? "" : " (threads: " + join(parts, ", ") + ")";
}

}  // namespace

Mismatch check_count(const ExpectCount& expected, Session& session) {
  if (session.stop() == nullptr) return describe(session.state());
  const auto& where = expected.where;
  const bool by_activity = expected.state == "active" || expected.state == "diverged";
  const bool by_wait = !expected.state.empty() && !by_activity;
  const bool by_place = where.place || !where.function.empty();
  const auto report = by_wait ? session.explain() : session.stop()->report;
  if (by_wait && !report->hang) return "unknown: only a hang tells who waits, and this is " + describe(session.state());

  const auto snapshot = session.snapshot();
  std::vector<Warp> warps;
  std::ranges::copy_if(snapshot->warps(), std::back_inserter(warps),
                       [&](const Warp& warp) { return where.block.value_or(warp.block) == warp.block; });
  const bool needs_pcs = by_place && !(report && report->hang);
  const auto pcs = needs_pcs ? snapshot->lane_pcs(warps) : std::vector<PerLane<Address>>();
  Locator locator(session, *snapshot, report);

  ThreadCounts counts;
  std::uint64_t count = 0;
  std::uint64_t most = 0;  // The count if every thread whose place is unknown matches too.
  for (std::size_t at = 0; at < warps.size(); ++at) {
    const auto& warp = warps[at];
    const auto* const grid = snapshot->grid_of(warp);
    if (grid == nullptr) fail("A resident warp's grid is unknown.");
    std::uint64_t threads = 0;
    std::uint64_t unplaced = 0;
    for (const auto lane : warp.valid.lanes()) {
      if (!is_in(warp.block, thread_of(warp, lane, *grid), where)) continue;
      const auto* const group = locator.group_of(warp, lane, *grid);
      const auto state =
          group != nullptr && !by_activity ? name_of(group->state) : (warp.active.has(lane) ? "active" : "diverged");
      auto label = fmt::format(" {}", state);
      bool met = expected.state.empty() || state == expected.state;
      if (by_place) {
        const auto& frames = group != nullptr
                                 ? group->frames
                                 : locator.frames_of(warp, lane, needs_pcs ? pcs[at][number(lane)] : warp.pc);
        const auto* const leading = leading_frame(frames);
        const bool is_placed =
            leading != nullptr && (where.place ? leading->line.has_value() : !leading->function.empty());
        unplaced += met && !is_placed ? 1 : 0;
        met = met && is_placed && is_at(frames, where);
        label += is_placed ? phrase_for(*leading) : " in code with no line table";
      }
      ++counts[label];
      threads += met ? 1 : 0;
    }
    count += expected.warps ? std::min<std::uint64_t>(threads, 1) : threads;
    most += expected.warps ? std::min<std::uint64_t>(threads + unplaced, 1) : threads + unplaced;
  }
  // It must hold for every count that is possible.
  const auto nearest = std::clamp(expected.count, count, most);
  if (std::ranges::all_of(std::array{count, nearest, most},
                          [&](auto possible) { return holds(expected.relation, possible, expected.count); }))
    return std::nullopt;
  const auto least = most > count ? fmt::format("unknown: {} to ", with_commas(count)) : "";
  return least + counted(most, expected.warps ? "warp" : "thread") + summary_of(counts);
}

}  // namespace warpsight::scenario
