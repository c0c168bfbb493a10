#include "debugger/machine/dump_environment.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "debugger/machine/versions.hpp"

namespace warpsight {
namespace {

// The last three are in cuda-gdb's manual for 13.3. Older drivers warn of them and go on.
constexpr auto harmful_flags = std::to_array<HarmfulDumpFlag>({
    {"skip_abort", "a kernel that faults can report cudaSuccess"},
    {"log_only", "the driver writes no dump"},
    {"faulted_contexts_only", "the driver writes no dump of a hang"},
    {"no_errbar_at_exit", "a warp that faults can exit before it is dumped"},
});

}  // namespace

std::span<const HarmfulDumpFlag> harmful_dump_flags() { return harmful_flags; }

std::vector<std::string> split_dump_flags(std::string_view list) {
  std::vector<std::string> flags;
  for (const auto flag : split(list, ',')) {
    if (!trim(flag).empty()) flags.emplace_back(trim(flag));
  }
  return flags;
}

std::vector<std::pair<std::string, std::string>> dump_content_environment(std::optional<Release> driver,
                                                                          std::string_view chosen) {
  auto flags = split_dump_flags(chosen);
  // With gzip_compress the driver may add .gz to the name of the file, and it would not be found.
  std::erase_if(flags, [](const std::string& flag) {
    return flag == "gzip_compress" || std::ranges::count(harmful_flags, flag, &HarmfulDumpFlag::name) > 0;
  });
  if (flags.empty()) flags = split_dump_flags(light_dump_flag_list);
  const bool is_light = std::ranges::count(flags, "skip_global_memory") > 0;
  if (is_light && std::ranges::count(flags, "skip_constbank_memory") == 0) flags.emplace_back("skip_constbank_memory");

  // An old driver gets the flags too, since cuda-compat may have put a newer libcuda on top of it.
  std::vector<std::pair<std::string, std::string>> environment{{"CUDA_COREDUMP_GENERATION_FLAGS", join(flags, ",")}};
  if (is_light && !has(Capability::dump_flags, driver))
    environment.emplace_back("CUDA_ENABLE_LIGHTWEIGHT_COREDUMP", "1");
  return environment;
}

}  // namespace warpsight
