#pragma once

// The variables that decide what the driver puts in a GPU core dump. A light dump is one without global memory.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "debugger/model/architecture.hpp"

namespace warpsight {

// Leaving out global memory alone makes the driver write a truncated file.
constexpr std::string_view light_dump_flag_list = "skip_global_memory,skip_constbank_memory";

struct HarmfulDumpFlag {
  std::string_view name;
  std::string_view harm;  // It completes "With NAME, …".
};

// The flags of CUDA_COREDUMP_GENERATION_FLAGS with which a fault or a hang can go unreported.
std::span<const HarmfulDumpFlag> harmful_dump_flags();
std::vector<std::string> split_dump_flags(std::string_view list);

// What a job's environment needs besides the variables that turn dumps on and name their file. `chosen` is the user's
// own CUDA_COREDUMP_GENERATION_FLAGS, which may ask for fuller dumps. With none, dumps are light.
std::vector<std::pair<std::string, std::string>> dump_content_environment(std::optional<Release> driver,
                                                                          std::string_view chosen);

}  // namespace warpsight
