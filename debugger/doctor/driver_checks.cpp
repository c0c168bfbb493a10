#include <fmt/format.h>

#include "base/text.hpp"
#include "debugger/doctor/checks.hpp"

namespace warpsight::doctor {
namespace {

// An older GPU can't be stopped while it drives a display.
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
  if (const auto limits = limits_of(Component::driver, installed.cuda); !limits.empty()) {
    return {"gpu", Status::warn, present + limits, "A newer driver lifts these limits."};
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
  if (library.empty()) {
    if (!has(Capability::separate_debugger_library, cuda_of_driver(installed.driver))) {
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

Finding check_displays(const InstalledGpus& installed, const std::vector<std::size_t>& displays) {
  for (const auto index : displays) {
    if (index >= installed.gpus.size()) continue;
    const auto& gpu = installed.gpus[index];
    if (!gpu.architecture) return {"display", Status::skip, "nvidia-smi doesn't say how old the display's GPU is."};
    if (gpu.architecture->number >= first_architecture_to_share) continue;
    return {"display", Status::fail,
            fmt::format("GPU {}, {}, drives a display, and can't be stopped while it does.", index, label(gpu)),
            "Stop the display server, or choose another GPU with CUDA_VISIBLE_DEVICES."};
  }
  return {"display", Status::pass, "No display is on a GPU too old to share it."};
}

std::vector<Finding> check_gpu_attach(const GpuPlatform& platform, const std::vector<std::size_t>& displays) {
  std::vector<Finding> findings;
  for (const auto& obstacle : obstacles_to_gpu_attach(platform, displays)) {
    findings.push_back({"gpu_attach", Status::warn, obstacle.rule, obstacle.cure});
  }
  if (findings.empty()) findings.push_back({"gpu_attach", Status::pass, "The driver should let a debugger attach."});
  if (platform.is_wsl) {
    findings.push_back({"wsl", Status::warn,
                        "Under WSL, debugging and dumps need a setting in Windows, and a hung process can't be asked "
                        "for a dump.",
                        R"(Set the DWORD HKLM\SOFTWARE\NVIDIA Corporation\GPUDebugger\EnableInterface to 1.)"});
  }
  return findings;
}

}  // namespace warpsight::doctor
