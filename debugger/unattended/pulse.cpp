#include "debugger/unattended/pulse.hpp"

#include <climits>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

constexpr std::uint64_t page_bytes = 4096;
// The larger mappings hold commands and the driver's own records, which change by themselves; single pages hold error
// notices.
constexpr std::uint64_t largest_semaphore_mapping = 2 << 20;

}  // namespace

std::map<int, std::vector<PageRange>> semaphore_pages(std::string_view maps) {
  std::map<int, std::vector<PageRange>> pages;
  for (auto line : split_lines(maps)) {
    if (!line.ends_with("/nvidiactl")) continue;
    const auto place = split(take_word(line), '/');  // "", "proc", PID, "maps:START-END"
    if (place.size() != 4 || !place[3].starts_with("maps:") || take_word(line) != "rw-s") continue;
    const auto bounds = split(place[3].substr(5), '-');
    const auto process = parse_unsigned(place[2]);
    const auto start = parse_unsigned("0x" + std::string(bounds.empty() ? "" : bounds.front()));
    const auto end = parse_unsigned("0x" + std::string(bounds.empty() ? "" : bounds.back()));
    if (!process || *process > INT_MAX || !start || !end || *end <= *start) continue;
    if (*end - *start > page_bytes && *end - *start <= largest_semaphore_mapping) {
      pages[static_cast<int>(*process)].push_back({*start / page_bytes, (*end - *start) / page_bytes});
    }
  }
  return pages;
}

Pulses take_pulses(Machine& machine, const std::vector<int>& processes) {
  if (processes.empty()) return {};
  Invocation search{{"grep", "-sHF", "/nvidiactl"}};
  for (const int process : processes) search.arguments.push_back(fmt::format("/proc/{}/maps", process));
  const auto pages = semaphore_pages(machine.run(search).output);
  if (pages.empty()) return {};

  std::string script;
  for (const auto& [process, ranges] : pages) {
    script += "{\n";
    for (const auto& [first, count] : ranges) {
      script +=
          fmt::format("dd if=/proc/{}/mem ibs={} obs=65536 skip={} count={}\n", process, page_bytes, first, count);
    }
    script += "} 2>/dev/null </dev/null | cksum\n";
  }
  const auto sums = machine.run({{"sh"}}, script).output;
  const auto lines = split_lines(sums);
  Pulses pulses;
  for (const auto& [process, ranges] : pages) {
    const auto line = pulses.size() < lines.size() ? trim(lines[pulses.size()]) : "";
    pulses[process] = line.empty() || line.ends_with(" 0") ? std::nullopt : std::optional(std::string(line));
  }
  return pulses;
}

bool shows_busy_gpu(std::string_view gpus, std::string_view users, int process) {
  // In a container nvidia-smi knows processes by other numbers, and then any GPU may be ours.
  std::set<std::string_view> own;
  for (const auto line : split_lines(users)) {
    const auto fields = split(line, ',');
    if (fields.size() == 2 && parse_signed(trim(fields[0])) == process) own.insert(trim(fields[1]));
  }
  bool any_idle = false;
  for (const auto line : split_lines(gpus)) {
    const auto fields = split(line, ',');
    if (fields.size() != 2 || (!own.empty() && !own.contains(trim(fields[0])))) continue;
    // Any resident kernel counts as full use. With MIG there is no figure.
    if (parse_unsigned(trim(fields[1])).value_or(100) > 50) return true;
    any_idle = true;
  }
  return !any_idle;
}

bool gpu_may_be_busy(Machine& machine, int process) try {
  const auto lister = machine.find_tool("nvidia-smi");
  if (!lister) return true;
  const auto ask = [&](const std::string& query) {
    return machine.run({{*lister, query, "--format=csv,noheader,nounits"}}, {}, std::chrono::seconds(20)).output;
  };
  return shows_busy_gpu(ask("--query-gpu=uuid,utilization.gpu"), ask("--query-compute-apps=pid,gpu_uuid"), process);
} catch (const Error&) {
  return true;
}

}  // namespace warpsight
