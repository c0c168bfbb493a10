#include "debugger/diagnosis/hangs/hang.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/hangs/lock_holder.hpp"
#include "debugger/diagnosis/hangs/notes.hpp"
#include "debugger/diagnosis/hangs/relations.hpp"
#include "debugger/diagnosis/wording/advice.hpp"

namespace warpsight {
namespace hangs {
namespace {

// Each costs a live process some round trips. The smallest groups come first.
constexpr std::size_t most_groups_examined = 24;

std::string kernel_name(CodeMap& code, const WaitGroup& group, const WaitSite& site) {
  const Address outermost = site.returns.empty() ? site.pc : site.returns.back();
  for (const auto pc : {group.grid.entry.value_or(outermost), outermost}) {
    const auto* const function = code.function_at(pc);
    if (function != nullptr && function->symbol.is_kernel) return function->symbol.name();
  }
  return group.grid.kernel;
}

// The warps at one instruction may each name a barrier of their own.
bool share_one_barrier(Snapshot& snapshot, CodeMap& code, const Group& group, const WaitDetails& first) {
  return std::ranges::all_of(group.lane_groups, [&](const LaneGroup* lane_group) {
    return lane_group->warp->block != group.report.representative.block ||
           details_of(snapshot, code, *lane_group, lane_group->lanes.first()).barrier == first.barrier;
  });
}

void examine(Snapshot& snapshot, CodeMap& code, Group& group) {
  auto& report = group.report;
  const auto first = details_of(snapshot, code, *group.lane_groups.front(), report.representative.lane);
  const auto last = first.polled && report.thread_count > 1 ? details_of(snapshot, code, *group.lane_groups.back(),
                                                                         group.lane_groups.back()->lanes.lanes().back())
                                                            : first;
  report.polled = first.polled;
  report.mbarrier = first.mbarrier;
  if (report.state == WaitState::named_barrier && first.barrier && share_one_barrier(snapshot, code, group, first)) {
    report.barrier = first.barrier;
    report.barrier_threads = first.barrier_threads;
    if (first.barrier == 0U && !first.barrier_threads) report.state = WaitState::block_barrier;
  }
  report.notes = notes_on_wait(group, first, last);
}

void describe(Snapshot& snapshot, sass::Disassembler& disassembler, Census& census, std::vector<Group>& groups) {
  std::vector<Group*> by_size;
  for (auto& group : groups) {
    auto& report = group.report;
    auto& code = census.code(report.grid.device);
    report.grid.kernel = kernel_name(code, report, *group.site);
    report.frames = disassembler.stack(snapshot, report.grid.device, group.site->pc, group.site->returns);
    if (const auto point = code.point_at(report.pc)) report.instruction = point->instruction().text;
    if (report.state == WaitState::block_barrier) report.barrier = 0;
    if (report.state != WaitState::unknown && (report.state != WaitState::computing || group.site->facts != nullptr)) {
      by_size.push_back(&group);
    }
  }
  std::ranges::stable_sort(by_size, {}, [](const Group* group) {
    return std::pair(group->report.state == WaitState::computing, group->report.thread_count);
  });
  by_size.resize(std::min(by_size.size(), most_groups_examined));
  for (auto* const group : by_size) examine(snapshot, census.code(group->report.grid.device), *group);
}

struct Residence {
  const Grid* grid = nullptr;
  std::uint64_t blocks = 0;
  std::uint64_t highest_block = 0;
  bool all_poll = true;
};

std::vector<std::string> residence_evidence(Snapshot& snapshot, const Census& census, const Groups& groups) {
  std::map<std::pair<DeviceId, GridId>, Residence> launches;
  std::map<DeviceId, std::set<SmId>> busy_sms;
  for (const auto& block : census.blocks()) {
    const auto* const group_of = &groups.of_lane_group[block.data() - census.lane_groups().data()];
    const auto& grid = groups.all[*group_of].report.grid;
    auto& residence = launches[{grid.device, grid.id}];
    residence.grid = &grid;
    ++residence.blocks;
    residence.highest_block = linear(block.front().warp->block, grid.blocks);
    residence.all_poll &=
        std::ranges::any_of(block, [](const LaneGroup& p) { return p.site->state == WaitState::spinning; });
    busy_sms[grid.device].insert(block.front().warp->slot.sm);
  }
  std::vector<std::string> evidence;
  for (const auto& [key, residence] : launches) {
    const auto total = volume(residence.grid->blocks);
    if (snapshot.is_partial() || !residence.grid->blocks_known || residence.blocks >= total) continue;
    const auto device = std::ranges::find(snapshot.devices(), key.first, &Device::id);
    const bool full = device != snapshot.devices().end() && busy_sms[key.first].size() >= device->sm_count;
    const auto name = launches.size() == 1 ? "The launch" : sass::short_name(residence.grid->kernel);
    evidence.push_back(fmt::format("{} has {} of its {} on the GPU. The rest have finished, or not begun.", name,
                                   with_commas(residence.blocks), counted(total, "block")));
    if (full && residence.all_poll && residence.highest_block + 1 < total) {
      evidence.emplace_back(
          "Every SM is taken, so a block that has not begun may have to wait until one of these ends. If these wait "
          "for "
          "it, launch no more blocks than fit at once, as a cooperative launch ensures.");
    }
  }
  return evidence;
}

std::vector<std::string> what_is_missing(Census& census, const std::vector<Group>& groups, Progress progress) {
  std::vector<std::string> missing;
  const auto add = [&](const std::string& sentence) {
    if (std::ranges::find(missing, sentence) == missing.end()) missing.push_back(sentence);
  };
  for (const auto& group : groups) {
    const auto& report = group.report;
    if (report.state == WaitState::unknown) {
      const auto* const function = census.code(report.grid.device).function_at(report.pc);
      add(function != nullptr && !function->missing.empty() ? function->missing
                                                            : "The code of some threads is missing.");
      add("Without its instructions, threads are grouped by their next one, which may be a line past the wait.");
    } else if (std::ranges::all_of(report.frames, [](const Frame& frame) { return place(frame).empty(); })) {
      add(advice_for_lines(report.grid.kernel));
    }
    if (report.state == WaitState::mbarrier && report.polled && !report.polled->value) {
      add("The mbarrier is in shared memory, which a dump taken with skip_shared_memory lacks.");
    }
    const bool runs = report.state == WaitState::computing || report.state == WaitState::sleeping;
    const auto* const facts = group.site->facts;
    if (runs && progress == Progress::unknown && (facts == nullptr || (facts->has_exit && !facts->invariant))) {
      add("One look can't tell an endless loop from a long one.");
    }
  }
  return missing;
}

std::optional<std::string> progress_evidence(const ProgressFinding& finding) {
  const auto looks = fmt::format("In {} over {:.1f} s,", counted(finding.samples, "look"), finding.seconds);
  switch (finding.progress) {
    case Progress::advancing: return looks + " threads finished or began: the kernel is making progress.";
    case Progress::busy: return looks + " no thread finished, but some did work: it may be slow and not hung.";
    case Progress::stalled: return looks + " no thread got past its wait.";
    case Progress::unknown: break;
  }
  return std::nullopt;
}

}  // namespace
}  // namespace hangs

Report diagnose_hang(Snapshot& snapshot, sass::Disassembler& disassembler, const ProgressFinding& progress) {
  hangs::Census census(snapshot, disassembler);
  if (census.lane_groups().empty())
    return {.kind = ReportKind::idle, .title = "Idle", .verdict = "no kernel is running on the GPU"};
  auto groups = hangs::group_by_wait_site(snapshot, census);
  hangs::describe(snapshot, disassembler, census, groups.all);
  hangs::relate(snapshot, census, groups);

  const auto& first = groups.all.front().report;
  const bool advancing = progress.progress == Progress::advancing;
  Report report{.kind = advancing ? ReportKind::running : ReportKind::hang,
                .title = advancing                             ? "Running"
                         : progress.progress == Progress::busy ? "Slow or hung"
                                                               : "Hang",
                .verdict = hangs::hang_verdict(groups.all),
                .grid = first.grid,
                .frames = first.frames,
                .pc = first.pc,
                .instruction = first.instruction,
                .hang = Hang{.progress = progress},
                .evidence = hangs::residence_evidence(snapshot, census, groups),
                .missing = hangs::what_is_missing(census, groups.all, progress.progress)};
  if (const auto sentence = hangs::progress_evidence(progress)) report.evidence.push_back(*sentence);
  if (!advancing) report.next_steps = hangs::hang_next_steps(groups.all);
  if (auto cause = advancing ? std::nullopt : hangs::lock_holder_exited(snapshot, census, groups.all)) {
    report.causes.push_back(std::move(*cause));
    report.next_steps = {"Release the lock on every path out of the kernel, and check that it is free at the launch."};
  }
  for (std::size_t at = 0; at < groups.all.size(); ++at) {
    auto& group = report.hang->groups.emplace_back(groups.all[at].report);
    std::ranges::move(hangs::notes_on_others(groups.all, at), std::back_inserter(group.notes));
    group.suspect = group.suspect && !advancing;
  }
  return report;
}

}  // namespace warpsight
