#include "debugger/nan/host_facts.hpp"

#include <utility>
#include <vector>

#include "debugger/history/allocations.hpp"
#include "debugger/history/annotate.hpp"
#include "debugger/history/launch_match.hpp"

namespace warpsight::nan {
namespace {

// The two libraries count apart, and only the Sanitizer API sees what NVIDIA's own code launches by private calls.
std::vector<history::LaunchMatch> matches_for(const history::History& history, const KernelLaunch& launch) {
  history::LaunchQuery query{.symbol = launch.symbol,
                             .blocks = launch.blocks,
                             .threads = launch.threads,
                             .number = launch.number,
                             .node = launch.graph_node};
  if (launch.graph_node) return matching_launches(history, query);
  query.kernel_number = launch.kernel_number;
  if (auto matches = matching_launches(history, query); !matches.empty()) return matches;
  // With one count alone, it takes both of the launches that may be meant to agree on a fact.
  query.kernel_number.reset();
  auto matches = matching_launches(history, query);
  query.number.reset();
  query.kernel_number = launch.kernel_number;
  for (const auto& match : matching_launches(history, query)) matches.push_back(match);
  return matches;
}

}  // namespace

HostFacts::HostFacts(std::optional<history::History> history, Sources& sources)
    : history_(std::move(history)), sources_(sources) {
  if (history_) add_sources(*history_, sources_);
}

LaunchSite HostFacts::site_of(const KernelLaunch& launch) {
  auto site = (history_ ? history::site_of(*history_, matches_for(*history_, launch), sources_) : std::nullopt)
                  .value_or(LaunchSite{});
  site.number = launch.number;
  if (!launch.graph_node) site.kernel_number = launch.kernel_number;
  return site;
}

std::optional<Allocation> HostFacts::allocation_at(Address address, const KernelLaunch& launch) const {
  const auto matches = history_ ? matches_for(*history_, launch) : std::vector<history::LaunchMatch>();
  return matches.size() == 1 ? history::allocation_at(*history_, address, matches[0].time) : std::nullopt;
}

}  // namespace warpsight::nan
