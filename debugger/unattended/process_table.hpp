#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight {

struct ProcessEntry {
  int id = 0;
  int parent = 0;
  bool ended = false;  // A zombie.
};

// A /proc/PID/stat.
std::optional<ProcessEntry> parse_process_entry(std::string_view line);
std::vector<ProcessEntry> local_processes();
std::vector<ProcessEntry> processes_on(Machine& machine);

// Those of the roots and their descendants that still run, in order.
std::vector<int> family_of(const std::vector<ProcessEntry>& table, std::vector<int> roots);

}  // namespace warpsight
