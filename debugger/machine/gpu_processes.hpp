#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight {

struct GpuProcess {
  int pid = 0;
  std::optional<std::uint64_t> gpu_memory;  // Bytes.
  std::string command;
};

// By number, with the numbers that `attach` takes on that machine.
std::vector<GpuProcess> gpu_processes(Machine& machine);

// Fails unless it is a number that a process can have.
int parse_process_id(std::string_view text);

}  // namespace warpsight
