#include "debugger/unattended/semaphore_checksum.hpp"

#include <fmt/format.h>

#include <climits>
#include <cstdint>
#include <map>

#include "base/text.hpp"

namespace warpsight {
namespace {

constexpr std::uint64_t page_bytes = 4096;
// The larger mappings hold commands and the driver's own records, which change by themselves; single pages hold error
// notices.
constexpr std::uint64_t largest_semaphore_mapping = 2 << 20;

struct PageRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// From lines of the form "/proc/PID/maps:MAPPING".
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

}  // namespace

Heartbeats semaphore_checksums(Machine& machine, const std::vector<int>& processes) {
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
  Heartbeats checksums;
  for (const auto& [process, ranges] : pages) {
    const auto line = checksums.size() < lines.size() ? trim(lines[checksums.size()]) : "";
    checksums[process] = line.empty() || line.ends_with(" 0") ? std::nullopt : std::optional(std::string(line));
  }
  return checksums;
}

}  // namespace warpsight
