#include "debugger/unattended/process_table.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace warpsight {

std::optional<ProcessEntry> parse_process_entry(std::string_view line) {
  // The name between the parentheses may hold anything.
  const auto name_end = line.rfind(") ");
  const auto id = parse_unsigned(line.substr(0, line.find(" (")));
  if (name_end == std::string_view::npos || !id || *id == 0 || *id > INT_MAX) return std::nullopt;
  const auto fields = split(line.substr(name_end + 2), ' ');
  constexpr std::size_t threads_field = 17;
  const auto parent = fields.size() > threads_field ? parse_unsigned(fields[1]) : std::nullopt;
  if (!parent || *parent > INT_MAX) return std::nullopt;
  // A process whose first thread has exited shows as a zombie while the others run.
  const bool ended = fields[0] == "X" || (fields[0] == "Z" && parse_unsigned(fields[threads_field]) <= 1U);
  return ProcessEntry{static_cast<int>(*id), static_cast<int>(*parent), ended};
}

std::vector<ProcessEntry> local_processes() {
  std::vector<ProcessEntry> table;
  std::error_code unreadable;
  for (const auto& folder : std::filesystem::directory_iterator("/proc", unreadable)) {
    if (!parse_unsigned(folder.path().filename().string())) continue;
    try {
      if (const auto entry = parse_process_entry(read_file(folder.path() / "stat"))) table.push_back(*entry);
    } catch (const Error&) {
      continue;  // It has just gone.
    }
  }
  return table;
}

std::vector<ProcessEntry> processes_on(Machine& machine) {
  if (machine.is_local()) return local_processes();
  const auto listing = machine.run({{"sh", "-c", "cat /proc/[0-9]*/stat"}}).output;
  std::vector<ProcessEntry> table;
  for (const auto line : split_lines(listing)) {
    if (const auto entry = parse_process_entry(line)) table.push_back(*entry);
  }
  return table;
}

std::vector<int> family_of(const std::vector<ProcessEntry>& table, std::vector<int> roots) {
  std::multimap<int, int> children;
  for (const auto& entry : table) children.emplace(entry.parent, entry.id);
  std::set<int> members;
  while (!roots.empty()) {
    const int member = roots.back();
    roots.pop_back();
    if (!members.insert(member).second) continue;
    for (auto [child, end] = children.equal_range(member); child != end; ++child) roots.push_back(child->second);
  }
  std::vector<int> running;
  for (const auto& entry : table) {
    if (!entry.ended && members.contains(entry.id)) running.push_back(entry.id);
  }
  std::ranges::sort(running);
  return running;
}

}  // namespace warpsight
