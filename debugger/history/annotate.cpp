#include "debugger/history/annotate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/history/history_file.hpp"
#include "debugger/history/launch_match.hpp"
#include "debugger/history/memory_findings.hpp"
#include "debugger/history/model_line.hpp"
#include "debugger/history/stream_order.hpp"
#include "debugger/history/tensor_places.hpp"

namespace warpsight::history {
namespace {

constexpr std::size_t most_listed = 4;

// The texts that were compiled under each name.
std::map<std::string, std::vector<std::string_view>> compiled_sources(const HistoryFile& file) {
  std::map<std::string, std::vector<std::string_view>> texts;
  for (const auto id : file.items(agent::ItemKind::source)) {
    if (const auto source = file.item_as<agent::Source>(id, agent::ItemKind::source)) {
      texts[std::string(file.text(source->name))].push_back(file.text(source->text));
    }
  }
  return texts;
}

// Programs that share a name are told apart by the kernel that they define.
void choose_source(Report& report, const HistoryFile& file, Sources& sources) {
  const auto* const frame = leading_frame(report.frames);
  if (frame == nullptr || !frame->line || !report.grid) return;
  const auto name = sass::short_name(report.grid->kernel);
  for (auto [path, texts] : compiled_sources(file)) {
    if (texts.size() == 1 || !same_file(path, frame->file)) continue;
    std::erase_if(texts, [&](std::string_view text) { return !contains(text, name.substr(0, name.find('<'))); });
    if (texts.size() == 1) sources.add_text(path, texts[0]);
    report.source_line = texts.size() == 1 ? sources.line(frame->file, *frame->line) : std::nullopt;
  }
}

std::string listed(std::vector<std::string> items) {
  const auto count = items.size();
  items.resize(std::min(count, most_listed));
  return join(items, "; ") + (count > most_listed ? fmt::format("; and {} more", count - most_listed) : "");
}

void add_once(std::vector<std::string>& items, std::string item) {
  if (!item.empty() && std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

// `describe` is called once for each kernel and stack.
template <class Describe>
std::vector<std::string> distinct_launches(const History& history, const std::vector<const agent::Operation*>& launches,
                                           Describe describe) {
  std::map<std::pair<agent::ItemId, StackId>, bool> seen;
  std::vector<std::string> items;
  for (const auto* const launch : launches) {
    if (!seen.emplace(std::pair(launch->kernel, stack_id(launch->stacks)), true).second) continue;
    add_once(items, describe(*launch, describe_site(history.stack(stack_id(launch->stacks)))));
  }
  return items;
}

// Zero once the log has lost its first entries.
std::size_t earlier_launches_from_there(const HistoryFile& file, const agent::Operation& launch) {
  if (file->queued.operations.count >= file->queued.operations.entries.size()) return 0;
  return std::ranges::count_if(file.queued(), [&](const agent::Operation* other) {
    return other->time < launch.time && other->kernel == launch.kernel &&
           stack_id(other->stacks) == stack_id(launch.stacks);
  });
}

void add_candidates(Report& report, const History& history, const std::vector<LaunchMatch>& matches) {
  std::vector<const agent::Operation*> kernels;
  for (const auto& match : matches) kernels.push_back(match.kernel);
  const auto sites =
      distinct_launches(history, kernels, [](const agent::Operation&, std::string site) { return site; });
  const auto& site = *report.launch_site;
  if (sites.size() > 1) {
    report.evidence.push_back(
        fmt::format("{} launches fit this kernel, made {}.", with_commas(matches.size()), listed(sites)));
  } else if (site.graph && !site.graph->replay) {
    report.evidence.push_back(fmt::format("It is one of replays {} to {}, which were queued together.",
                                          with_commas(matches.front().queued->ordinal),
                                          with_commas(matches.back().queued->ordinal)));
  } else if (!site.number && !site.graph) {
    report.evidence.push_back(
        fmt::format("It is one of {} launches from there that were queued together, from number {} to {}.",
                    with_commas(matches.size()), with_commas(matches.front().queued->number),
                    with_commas(matches.back().queued->number)));
  } else if (const auto earlier = matches[0].kernel != matches[0].queued
                                      ? 0
                                      : earlier_launches_from_there(history.file(), *matches[0].queued)) {
    report.evidence.push_back(
        fmt::format("The same call had launched it {} before.", earlier == 1 ? "once" : counted(earlier, "time")));
  }
}

void add_unfinished(Report& report, const History& history) {
  auto launches = unfinished_operations(history.file());
  std::erase_if(launches, [](const auto* operation) { return operation->kind > agent::OperationKind::graph; });
  if (launches.empty()) return;
  std::ranges::reverse(launches);
  const auto items = distinct_launches(history, launches, [&](const agent::Operation& launch, const std::string& site) {
    auto name = sass::short_name(sass::demangle(history.file().symbol_of(launch)));
    name = launch.kind == agent::OperationKind::graph ? fmt::format("graph {}", launch.graph)
                                                      : name.substr(0, name.find('<'));
    return site.empty() ? name : name + " " + site;
  });
  report.evidence.push_back(launches.size() == 1
                                ? fmt::format("One launch was not known to have finished: {}.", items[0])
                                : fmt::format("{} launches were not known to have finished. From the latest back: {}.",
                                              with_commas(launches.size()), listed(items)));
}

// It goes by one launch's whole stack, since the part that several share may end before the user's line.
void note_missing_lines(Report& report, const HostStack& stack) {
  if (!stack.python_frames.empty() || stack.host_frames.empty() || user_frame(stack) != nullptr) return;
  const auto caller = describe_site(stack);
  report.missing.push_back(fmt::format("The launch was made {}. Build the host code with -g to see its line.",
                                       caller.empty() ? "by code that has no symbols" : caller));
}

}  // namespace

void add_sources(const History& history, Sources& sources) {
  for (const auto& [name, texts] : compiled_sources(history.file())) {
    if (texts.size() == 1) sources.add_text(name, texts[0]);
  }
}

std::optional<LaunchSite> find_launch(const History& history, const Grid& grid, Snapshot* snapshot, Sources& sources) {
  return site_of(history, matching_launches(history, query_for(grid, snapshot)), sources);
}

void annotate(Report& report, const History& history, Snapshot* snapshot, Sources& sources) {
  if (report.kind == ReportKind::idle) return;
  if (!report.grid) return add_unfinished(report, history);
  choose_source(report, history.file(), sources);
  const auto query = query_for(*report.grid, snapshot);
  const auto matches = matching_launches(history, query);
  add_memory_findings(report, LaunchMemory(history, matches, query.parameters, sources));
  if (matches.empty() && !report.launch_site) add_unfinished(report, history);
  // compute-sanitizer knows the very launch.
  if (matches.empty() || (report.launch_site && matches.size() > 1)) return;
  report.launch_site = site_of(history, matches, sources);
  add_model_line(report, history, matches.front(), sources);
  add_candidates(report, history, matches);
  note_missing_lines(report, history.stack(stack_id(matches.front().kernel->stacks)));
}

}  // namespace warpsight::history
