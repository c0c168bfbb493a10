#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "debugger/doctor/checks.hpp"
#include "debugger/machine/dump_environment.hpp"

namespace warpsight::doctor {

std::vector<Finding> check_dump_settings(Machine& machine, const Environment& environment,
                                         std::optional<Release> driver) {
  const auto setting = [&](const std::string& name) { return environment.contains(name) ? environment.at(name) : ""; };
  const auto flags = split_dump_flags(setting("CUDA_COREDUMP_GENERATION_FLAGS"));
  const auto has_flag = [&](std::string_view name) { return std::ranges::count(flags, name) > 0; };
  std::vector<Finding> findings;
  const auto note = [&](Status status, std::string message, std::string cure) {
    findings.push_back({"dump_settings", status, std::move(message), std::move(cure)});
  };

  const bool asks_old_way = setting("CUDA_ENABLE_LIGHTWEIGHT_COREDUMP") == "1";
  if (!has(Capability::dump_flags, driver)) {
    if (!flags.empty() && !asks_old_way) {
      note(Status::warn,
           "This driver ignores CUDA_COREDUMP_GENERATION_FLAGS, so its dumps hold all of the GPU's memory.",
           "Set CUDA_ENABLE_LIGHTWEIGHT_COREDUMP=1 for light dumps.");
    }
  } else if (has_flag("skip_global_memory") && !has_flag("skip_constbank_memory")) {
    note(Status::fail, "skip_global_memory without skip_constbank_memory gives truncated dumps of optimised builds.",
         "Add skip_constbank_memory to CUDA_COREDUMP_GENERATION_FLAGS.");
  }
  if (asks_old_way && !has(Capability::lightweight_dump_switch, driver) && !has_flag("skip_global_memory")) {
    note(Status::warn,
         "This driver ignores CUDA_ENABLE_LIGHTWEIGHT_COREDUMP, so its dumps hold all of the GPU's memory.",
         fmt::format("Set CUDA_COREDUMP_GENERATION_FLAGS={} for light dumps.", light_dump_flag_list));
  }
  for (const auto& flag : harmful_dump_flags()) {
    if (!has_flag(flag.name)) continue;
    note(Status::warn, fmt::format("With {}, {}.", flag.name, flag.harm),
         fmt::format("Remove {} from CUDA_COREDUMP_GENERATION_FLAGS.", flag.name));
  }
  if (setting("CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION") == "0") {
    note(Status::warn,
         "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION=0 means skip_abort: a kernel that faults can report cudaSuccess.",
         "Unset CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION.");
  }
  const bool dumps_on = setting("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") == "1";
  const auto file = setting("CUDA_COREDUMP_FILE");
  // A leading | names a program, and % is filled in by the driver.
  if (const auto folder = Path(file).parent_path().string();
      !folder.empty() && !file.starts_with('|') && !contains(folder, "%")) {
    if (!machine.run({{"sh", "-c", R"([ -d "$1" ] && [ -w "$1" ])", "sh", folder}}).status.success()) {
      note(dumps_on ? Status::fail : Status::warn,
           fmt::format("CUDA_COREDUMP_FILE is in {}, which can't be written to.", folder),
           "Create that folder, or choose another.");
    }
  }
  if (findings.empty()) {
    note(Status::pass,
         dumps_on ? "GPU core dumps are on, with no setting known to be bad."
                  : "GPU core dumps are off; 'warpsight run' turns them on for its command.",
         "");
  }
  return findings;
}

}  // namespace warpsight::doctor
