#include "debugger/diagnosis/processes/rank_waits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/processes/process_state.hpp"

namespace warpsight::processes {
namespace {

// With every rank in the same collective, data may be flowing. At 1 GB/s, which is slow for a cluster's network, this
// is time enough to send most of a GPU's memory.
constexpr double longest_plausible_transfer = 60;
constexpr std::size_t most_groups_in_verdict = 3;

// Ranks that wait in one collective, or else are at one place outside any.
struct RankGroup {
  std::optional<Collective> collective;
  std::vector<JobProcess*> members;

  const JobProcess& first() const { return *members.front(); }
  std::string name() const { return name_processes({members.begin(), members.end()}); }
  std::string_view verb(std::string_view for_one, std::string_view for_many) const {
    return members.size() == 1 ? for_one : for_many;
  }
};

std::string place_outside_collective(const JobProcess& process) {
  if (process.kernel) return " in " + sass::short_name(process.kernel->name) + at_place(process.kernel->launched_at);
  const auto* const thread = leading_thread(process);
  const auto where = thread != nullptr ? at_place(thread->stack) : "";
  return where.empty() ? " on the host" : where;
}

// The waiting groups come first, and among them the largest.
std::vector<RankGroup> group_ranks(std::vector<JobProcess>& job) {
  std::vector<RankGroup> groups;
  std::map<std::string, std::size_t> by_place;
  for (auto& process : job) {
    if (process.is_helper) continue;
    auto collective = collective_of(process);
    const auto key = collective             ? collective->name + at_place(collective->called_at)
                     : process.has_exited   ? "exited"
                     : process.is_advancing ? "advancing"
                                            : place_outside_collective(process);
    const auto [found, added] = by_place.try_emplace(key, groups.size());
    if (added) groups.push_back({std::move(collective)});
    groups[found->second].members.push_back(&process);
  }
  // A barrier is where ranks go once they have run out of work, so of two equal groups it is the odd one.
  std::ranges::stable_sort(groups, std::greater(), [](const RankGroup& group) {
    return std::tuple(group.collective.has_value(), group.members.size(), group.first().kernel.has_value(),
                      group.collective && group.collective->name != "barrier");
  });
  return groups;
}

std::string describe_group(const RankGroup& group, bool confirmed) {
  if (group.collective) {
    return fmt::format("{} {} in {}{}", group.name(), group.verb("waits", "wait"), group.collective->name,
                       at_place(group.collective->called_at));
  }
  if (group.first().has_exited) return fmt::format("{} {} exited", group.name(), group.verb("has", "have"));
  if (group.first().is_advancing) return fmt::format("{} {} still at work", group.name(), group.verb("is", "are"));
  return fmt::format("{} {}{} and {}", group.name(), group.verb("is", "are"), place_outside_collective(group.first()),
                     confirmed ? "never joined" : group.verb("has not joined", "have not joined"));
}

std::vector<JobProcess> unseen_ranks(const std::vector<JobProcess>& job) {
  constexpr int largest_world = 1 << 20;
  int world_size = 0;
  std::set<int> seen;
  for (const auto& process : job) {
    if (process.is_helper || !process.rank) continue;
    seen.insert(*process.rank);
    world_size = std::max(world_size, std::min(process.world_size.value_or(0), largest_world));
  }
  std::vector<JobProcess> unseen;
  for (int rank = 0; rank < world_size; ++rank) {
    if (!seen.contains(rank)) unseen.push_back({.rank = rank});
  }
  return unseen;
}

class RankWaits {
 public:
  explicit RankWaits(std::vector<JobProcess> job)
      : job_(std::move(job)), groups_(group_ranks(job_)), unseen_(unseen_ranks(job_)) {}

  std::optional<Report> diagnose() {
    if (groups_.empty() || !groups_.front().collective) return std::nullopt;
    mark_suspects();
    const auto doubt = why_it_may_go_on();
    Report report{.kind = ReportKind::hang,
                  .title = doubt ? "Slow or hung" : "Hang",
                  .verdict = verdict(!doubt),
                  .hang = Hang{.progress = {doubt ? Progress::busy : Progress::stalled, 0, seconds_still()}}};
    if (doubt) report.evidence.push_back(*doubt);
    if (!doubt) add_cause(report);
    if (!unseen_.empty()) {
      std::vector<const JobProcess*> ranks;
      for (const auto& process : unseen_) ranks.push_back(&process);
      report.missing.push_back(
          fmt::format("Nothing is known here of {}. Put 'warpsight run --hang-after' on every machine, with --dump in "
                      "a shared folder, and explain that folder.",
                      name_processes(ranks)));
    }
    report.processes = processes_to_show();
    return report;
  }

 private:
  // Those outside any collective. Failing that, those in another collective than most, unless it is a tie.
  void mark_suspects() {
    const bool any_absent = !groups_.back().collective;
    const auto& largest = groups_.front();
    for (auto& group : groups_) {
      const bool differs = &group != &largest && group.collective &&
                           (group.members.size() < largest.members.size() || group.collective->name == "barrier");
      for (auto* const process : group.members) process->suspect = any_absent ? !group.collective : differs;
    }
  }

  // A helper matters only if a rank that is missed waits for some process, and it isn't another rank's child.
  bool may_be_awaited(const JobProcess& helper) const {
    const bool serves_another = std::ranges::any_of(job_, [&](const JobProcess& process) {
      return process.pid == helper.parent && process.host == helper.host && !process.is_helper && !process.suspect;
    });
    return !serves_another && std::ranges::any_of(job_, [&](const JobProcess& process) {
      return process.suspect && process.host == helper.host && waits_for_helpers(process);
    });
  }

  double seconds_still() const {
    std::optional<double> least;
    for (const auto& process : job_) {
      if (collective_of(process)) least = std::min(least.value_or(process.seconds_still), process.seconds_still);
    }
    return least.value_or(0);
  }

  // A sentence. Empty if it is a hang.
  std::optional<std::string> why_it_may_go_on() const {
    for (const bool suspects : {true, false}) {
      for (const auto& process : job_) {
        if (process.suspect != suspects || (process.is_helper && !may_be_awaited(process))) continue;
        // What the host does meanwhile doesn't get a rank out of a collective that runs on its GPU.
        if (process.kernel && collective_of(process)) continue;
        if (const auto reason = reason_to_expect_progress(process)) {
          return fmt::format("{} may only be slow: {}.", capitalised(name_processes({&process})), *reason);
        }
      }
    }
    if (std::ranges::any_of(job_, [](const auto& process) { return process.kernel && !process.kernel->stayed; })) {
      return "One sample can't tell a hang from a long wait.";
    }
    // A rank that has exited may belong to another group, and be done. A blocked one never will be.
    const bool one_is_blocked = std::ranges::any_of(
        groups_, [](const RankGroup& group) { return !group.collective && !group.first().has_exited; });
    if (one_is_blocked) return std::nullopt;
    const bool world_is_known = groups_.front().first().world_size.has_value();
    if (!unseen_.empty() || !world_is_known) return "The ranks that they wait for may be elsewhere, and only slow.";
    // Ranks may well call one collective from different lines, as a sender and a receiver do.
    const bool all_match = std::ranges::all_of(groups_, [&](const RankGroup& group) {
      return group.collective && is_same_operation(*group.collective, *groups_.front().collective);
    });
    if (all_match && seconds_still() < longest_plausible_transfer) {
      return "Every rank has joined, so data may be flowing.";
    }
    return std::nullopt;
  }

  static bool is_same_operation(const Collective& a, const Collective& b) {
    const auto is_transfer = [](const Collective& one) {
      return contains(one.name, "send") || contains(one.name, "receive") || one.name == "a collective";
    };
    return a.name == b.name || is_transfer(a) || is_transfer(b);
  }

  std::string verdict(bool confirmed) const {
    std::vector<std::string> clauses;
    std::size_t others = 0;
    for (const auto& group : groups_) {
      if (clauses.size() < most_groups_in_verdict || &group == &groups_.back()) {
        clauses.push_back(describe_group(group, confirmed));
      } else {
        others += group.members.size();
      }
    }
    if (others > 0) clauses.push_back(fmt::format("{} more elsewhere", others));
    return join(clauses, "; ");
  }

  void add_cause(Report& report) const {
    const auto& awaited = *groups_.front().collective;
    if (groups_.size() == 1) {
      report.next_steps.emplace_back(
          "Check that the ranks use the same group, sizes and types here, and that they can reach each other.");
      return;
    }
    std::vector<const JobProcess*> suspects;
    for (const auto& process : job_) {
      if (process.suspect) suspects.push_back(&process);
    }
    if (!groups_.back().collective) {
      report.causes.push_back({CauseId::rank_missing,
                               fmt::format("The {} ends only once every rank of its group has called it. {} has not, "
                                           "and nothing in the job can make it go on.",
                                           awaited.name == "a collective" ? "collective" : awaited.name,
                                           capitalised(name_processes({suspects.front()})))});
    } else if (std::ranges::any_of(groups_,
                                   [&](auto& group) { return !is_same_operation(*group.collective, awaited); })) {
      report.causes.push_back(
          {CauseId::rank_missing, "The ranks are in different collectives, and none can go on to join the other's."});
    }
    report.next_steps.push_back(
        suspects.empty() ? "Find where the ranks part ways: all must call the same collectives, in the same order."
                         : fmt::format("Find why {} took another path: all ranks must call the same collectives, in "
                                       "the same order.",
                                       name_processes(suspects)));
  }

  // The suspects, their helpers, and then the rest.
  std::vector<JobProcess> processes_to_show() const {
    auto shown = job_;
    std::erase_if(shown, [&](const JobProcess& process) {
      return process.is_helper && (!may_be_awaited(process) || process.threads.empty() ||
                                   user_frame(process.threads.front().stack) == nullptr);
    });
    std::ranges::stable_sort(shown, {}, [](const JobProcess& process) {
      return std::tuple(!process.suspect, !process.is_helper, process.rank);
    });
    return shown;
  }

  std::vector<JobProcess> job_;
  std::vector<RankGroup> groups_;  // They point into job_.
  std::vector<JobProcess> unseen_;
};

}  // namespace

std::optional<Report> diagnose_rank_waits(std::vector<JobProcess> job) { return RankWaits(std::move(job)).diagnose(); }

}  // namespace warpsight::processes
