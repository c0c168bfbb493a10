#include <fmt/format.h>

#include "base/text.hpp"
#include "debugger/doctor/checks.hpp"

namespace warpsight::doctor {
namespace {

// Before it, the debugger's half of the driver was part of libcuda.
constexpr std::uint64_t first_driver_with_library = 520;
constexpr std::uint32_t first_architecture_to_share = 60;

// In the order of the dynamic loader.
constexpr const char* library_search = R"(
name=libcudadebugger.so.1
IFS=:
cached=$({ ldconfig -p || /sbin/ldconfig -p; } 2>/dev/null | sed -n "s|.*=> \(.*\)/$name\$|\1|p" | head -n 1)
for folder in $LD_LIBRARY_PATH "$cached" /usr/lib/*-linux-gnu /usr/lib64 /usr/lib /usr/lib/wsl/lib; do
  [ -n "$folder" ] && [ -e "$folder/$name" ] && { readlink -f "$folder/$name" || echo "$folder/$name"; exit; }
done)";

std::string label(const InstalledGpu& gpu) {
  return gpu.architecture ? fmt::format("{} ({})", gpu.name, to_string(*gpu.architecture)) : gpu.name;
}

}  // namespace

Finding check_gpus(const InstalledGpus& installed, const Environment& environment, bool in_container) {
  if (installed.gpus.empty()) {
    const auto* const cure = contains(installed.absence, "version mismatch")
                                 ? "The driver was updated under its loaded kernel module: reboot."
                             : in_container
                                 ? "Give the container a GPU (docker run --gpus all), or reach one with --ssh or --via."
                                 : "Install NVIDIA's driver, or reach a GPU elsewhere with --ssh HOST or --via PREFIX.";
    return {"gpu", Status::fail, "No GPU: " + installed.absence, cure};
  }
  std::map<std::string, int> counts;
  for (const auto& gpu : installed.gpus) ++counts[label(gpu)];
  std::vector<std::string> kinds;
  kinds.reserve(counts.size());
  for (const auto& [name, count] : counts) kinds.push_back(count == 1 ? name : fmt::format("{} x {}", count, name));
  const auto present = fmt::format("{}, with driver {}.", join(kinds, ", "), installed.driver);
  const auto visible = environment.find("CUDA_VISIBLE_DEVICES");
  if (visible != environment.end() && (visible->second.empty() || visible->second.starts_with('-'))) {
    return {"gpu", Status::fail, fmt::format("{} CUDA_VISIBLE_DEVICES='{}' hides every GPU.", present, visible->second),
            "Unset CUDA_VISIBLE_DEVICES, or name a GPU in it."};
  }
  return {"gpu", Status::pass, present};
}

Finding check_versions(std::optional<Release> debugger, const InstalledGpus& installed) {
  if (!debugger || !installed.cuda) {
    return {"versions", Status::skip,
            fmt::format("The version of {} is unknown.", debugger ? "the driver" : "cuda-gdb")};
  }
  const auto driver = *installed.cuda;
  const auto pair =
      fmt::format("cuda-gdb is {}, and the driver is for CUDA {}", to_string(*debugger), to_string(driver));
  const auto cure = fmt::format("Use the cuda-gdb of CUDA {} (--cuda-gdb PATH)", to_string(driver));
  if (debugger->major > driver.major) {
    return {"versions", Status::warn, pair + ": it is unlikely to work without NVIDIA's cuda-compat package.",
            cure + ", or update the driver."};
  }
  if (*debugger > driver)
    return {"versions", Status::warn, pair + ": it may refuse the older driver.", cure + ", or update the driver."};
  if (debugger->major < driver.major) {
    return {"versions", Status::warn, pair + ": it may not know newer GPUs, or read newer code.", cure + "."};
  }
  return {"versions", Status::pass, pair + "."};
}

std::string find_debugger_library(Machine& machine) {
  return std::string(trim(machine.run({{"sh", "-c", library_search}}, {}, tool_time_limit).output));
}

Finding check_debugger_library(const std::string& library, const InstalledGpus& installed, bool in_container) {
  const std::string check = "debugger_library";
  const auto branch = installed.driver.substr(0, installed.driver.find('.'));
  if (library.empty()) {
    if (parse_unsigned(branch).value_or(first_driver_with_library) < first_driver_with_library) {
      return {check, Status::pass, "This driver has its debugger support built in."};
    }
    return {check, Status::fail,
            "The driver's libcudadebugger.so.1 is not where the loader looks, so no kernel can be stopped.",
            in_container
                ? "Update the NVIDIA Container Toolkit, or mount the host's libcudadebugger.so.1 beside libcuda.so.1."
                : fmt::format("Install the package of driver {} that holds it (libcudadebugger1 on Debian), or add its "
                              "folder to LD_LIBRARY_PATH.",
                              installed.driver)};
  }
  constexpr std::string_view stem = "libcudadebugger.so.";
  const auto name = base_name(library);
  const auto version = name.starts_with(stem) ? name.substr(stem.size()) : "";
  // cuda-compat brings a newer libcuda too, on purpose.
  if (contains(version, ".") && version != installed.driver && !contains(library, "/compat/")) {
    return {check, Status::warn, fmt::format("{} does not belong to driver {}.", library, installed.driver),
            "Remove it or its folder from LD_LIBRARY_PATH, or reinstall the driver."};
  }
  return {check, Status::pass, library};
}

Finding check_displays(const InstalledGpus& installed, std::string_view displays) {
  const auto states = split_lines(displays);
  bool all_known = true;
  for (std::size_t index = 0; index < installed.gpus.size(); ++index) {
    const auto& gpu = installed.gpus[index];
    if (gpu.architecture && gpu.architecture->number >= first_architecture_to_share) continue;
    const auto state = index < states.size() ? trim(states[index]) : "";
    if (state == "Enabled" && gpu.architecture) {
      return {"display", Status::fail,
              fmt::format("GPU {}, {}, drives a display, and can't be stopped while it does.", index, label(gpu)),
              "Stop the display server, or choose another GPU with CUDA_VISIBLE_DEVICES."};
    }
    all_known &= state == "Disabled";
  }
  if (!all_known) return {"display", Status::skip, "nvidia-smi doesn't say whether an old GPU drives a display."};
  return {"display", Status::pass, "No display is on a GPU too old to share it."};
}

}  // namespace warpsight::doctor
