#include "debugger/diagnosis/clusters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"

namespace warpsight {
namespace {

// The user's line and the lines that it was reached from, since one helper can fail for unrelated callers.
std::vector<std::string> places_from_leading(const std::vector<Frame>& frames) {
  std::vector<std::string> places;
  const Frame* const leading = leading_frame(frames);
  for (const Frame* frame = leading; frame != nullptr && frame != frames.data() + frames.size(); ++frame) {
    const auto where = place(*frame);
    if (!where.empty() && std::ranges::find(places, where) == places.end()) places.push_back(where);
  }
  return places;
}

// With no line table, the offset in the kernel is what stays the same between runs.
std::string offset_in_kernel(const std::optional<Grid>& grid, std::optional<Address> pc) {
  constexpr Address largest_kernel = 16 << 20;
  if (!grid || !grid->entry || !pc || *pc - *grid->entry >= largest_kernel) return "";
  return fmt::format("+{:#x}", *pc - *grid->entry);
}

std::string cause_of(const Report& report, bool with_callers) {
  const auto locate = [&](const std::vector<Frame>& frames, const std::optional<Grid>& grid,
                          std::optional<Address> pc) {
    const auto places = places_from_leading(frames);
    if (places.empty()) return offset_in_kernel(grid, pc);
    return with_callers ? join(places, "<") : places.front();
  };
  std::vector<std::string> words{std::string(name_of(report.kind))};
  if (report.grid) words.push_back(sass::short_name(report.grid->kernel));
  std::set<std::string> places;
  if (report.hang) {
    for (const auto& group : report.hang->groups) {
      if (group.suspect) places.insert(locate(group.frames, group.grid, group.pc));
    }
  } else {
    places.insert(locate(report.frames, report.grid, report.pc));
  }
  words.insert(words.end(), places.begin(), places.end());
  std::erase(words, "");
  return join(words, " ");
}

}  // namespace

std::string signature_of(const Report& report) { return cause_of(report, false); }

std::vector<Cluster> cluster_reports(const std::vector<Report>& reports) {
  std::vector<Cluster> clusters;
  std::map<std::string, std::size_t> by_cause;
  std::map<std::string, int> uses;
  for (std::size_t at = 0; at < reports.size(); ++at) {
    const auto [found, added] = by_cause.try_emplace(cause_of(reports[at], true), clusters.size());
    if (added) ++uses[clusters.emplace_back(signature_of(reports[at])).signature];
    clusters[found->second].reports.push_back(at);
  }
  for (const auto& [cause, at] : by_cause) {
    if (uses[clusters[at].signature] > 1) clusters[at].signature = cause;
  }
  std::ranges::stable_sort(clusters, std::greater(), [](const Cluster& cluster) { return cluster.reports.size(); });
  return clusters;
}

}  // namespace warpsight
