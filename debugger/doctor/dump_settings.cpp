#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "debugger/doctor/checks.hpp"

namespace warpsight::doctor {

std::vector<Finding> check_dump_settings(Machine& machine, const Environment& environment) {
  const auto setting = [&](const std::string& name) { return environment.contains(name) ? environment.at(name) : ""; };
  const auto flag_list = setting("CUDA_COREDUMP_GENERATION_FLAGS");
  const auto has_flag = [flags = split(flag_list, ',')](std::string_view name) {
    return std::ranges::any_of(flags, [&](auto flag) { return trim(flag) == name; });
  };
  std::vector<Finding> findings;
  const auto note = [&](Status status, std::string message, std::string cure) {
    findings.push_back({"dump_settings", status, std::move(message), std::move(cure)});
  };

  if (has_flag("skip_global_memory") && !has_flag("skip_constbank_memory")) {
    note(Status::fail, "skip_global_memory without skip_constbank_memory gives truncated dumps of optimised builds.",
         "Add skip_constbank_memory to CUDA_COREDUMP_GENERATION_FLAGS.");
  }
  if (has_flag("skip_abort")) {
    note(Status::warn, "With skip_abort, a kernel that faults can report cudaSuccess.",
         "Remove skip_abort from CUDA_COREDUMP_GENERATION_FLAGS.");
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
