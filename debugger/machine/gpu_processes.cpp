#include "debugger/machine/gpu_processes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

constexpr std::chrono::seconds listing_limit(30);
constexpr std::size_t max_command_length = 4096;

// nvidia-smi sees other users' processes, but in a container gives the host's numbers or none. /proc has the right
// numbers, for the processes that we may look into.
struct Sighting {
  bool maps_driver = false;
  std::string listed_name;
  std::optional<std::uint64_t> gpu_memory;
};

void note_mappers(Machine& machine, std::map<int, Sighting>& sightings) {
  const auto found =
      machine.run({{"sh", "-c", "grep -l -s -e /dev/nvidia-uvm -e /dev/dxg /proc/[0-9]*/maps"}}, {}, listing_limit);
  for (const auto path : split_lines(found.output)) {
    const auto parts = split(path, '/');
    if (const auto pid = parts.size() == 4 ? parse_unsigned(parts[2]) : std::nullopt)
      sightings[*pid].maps_driver = true;
  }
}

void note_listed(Machine& machine, std::map<int, Sighting>& sightings) {
  const auto lister = machine.find_tool("nvidia-smi");
  if (!lister) return;
  const auto table =
      machine.run({{*lister, "--query-compute-apps=pid,used_memory,process_name", "--format=csv,noheader,nounits"}}, {},
                  listing_limit);
  for (const auto line : split_lines(table.output)) {
    const auto fields = split(line, ',');
    const auto pid = fields.size() < 3 ? std::nullopt : parse_unsigned(trim(fields[0]));
    if (!pid) continue;
    auto& sighting = sightings[*pid];
    sighting.listed_name = trim(fields[2]);
    if (const auto mebibytes = parse_unsigned(trim(fields[1]))) {
      sighting.gpu_memory = sighting.gpu_memory.value_or(0) + (*mebibytes << 20);
    }
  }
}

}  // namespace

std::vector<GpuProcess> gpu_processes(Machine& machine) {
  std::map<int, Sighting> sightings;
  note_mappers(machine, sightings);
  note_listed(machine, sightings);
  Tasks tasks;
  std::map<int, Future<std::optional<std::string>>> commands;
  for (const auto& sighting : sightings) {
    commands[sighting.first] = tasks.spawn([&machine, pid = sighting.first] {
      return machine.read_file(fmt::format("/proc/{}/cmdline", pid), max_command_length);
    });
  }
  std::vector<GpuProcess> processes;
  for (const auto& [pid, sighting] : sightings) {
    auto command = commands[pid].get().value_or("");
    const bool is_the_listed =
        !command.empty() && base_name(split(command, '\0').front()) == base_name(sighting.listed_name);
    if (command.empty() || !(sighting.maps_driver || is_the_listed)) continue;
    std::ranges::replace(command, '\0', ' ');
    processes.push_back({pid, is_the_listed ? sighting.gpu_memory : std::nullopt, std::string(trim(command))});
  }
  return processes;
}

int parse_process_id(std::string_view text) {
  const auto number = parse_unsigned(text);
  if (!number || *number == 0 || *number > std::numeric_limits<int>::max()) {
    fail("'{}' is not a process number. 'warpsight attach' lists the processes that use a GPU.", printable(text));
  }
  return static_cast<int>(*number);
}

}  // namespace warpsight
