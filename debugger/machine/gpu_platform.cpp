#include "debugger/machine/gpu_platform.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "debugger/machine/gpus.hpp"
#include "debugger/machine/versions.hpp"

namespace warpsight {
namespace {

// The MPS daemon keeps a control socket in its folder for as long as it runs.
constexpr const char* platform_script = R"(
[ -e /dev/dxg ] && echo wsl
[ -e "${CUDA_MPS_PIPE_DIRECTORY:-/tmp/nvidia-mps}/control" ] && echo mps
read -r module </proc/driver/nvidia/version && echo "$module")";

}  // namespace

std::optional<Release> parse_kernel_module_version(std::string_view text) {
  while (!text.empty()) {
    const auto word = take_word(text);
    if (const auto release = contains(word, ".") ? cuda_of_driver(word) : std::nullopt) return release;
  }
  return std::nullopt;
}

GpuPlatform gpu_platform(Machine& machine) {
  GpuPlatform platform;
  const auto facts = machine.run({{"sh", "-c", platform_script}});
  for (const auto line : split_lines(facts.output)) {
    platform.is_wsl |= line == "wsl";
    platform.has_mps |= line == "mps";
    if (line.starts_with("NVRM")) platform.driver = parse_kernel_module_version(line);
  }
  if (platform.is_wsl) platform.driver = find_gpus(machine).cuda;
  return platform;
}

std::vector<std::size_t> gpus_with_displays(Machine& machine) {
  const auto answer = query_gpus(machine, "display_active");
  const auto states = split_lines(answer);
  std::vector<std::size_t> gpus;
  for (std::size_t gpu = 0; gpu < states.size(); ++gpu) {
    if (trim(states[gpu]) == "Enabled") gpus.push_back(gpu);
  }
  return gpus;
}

// The three are among the known issues in cuda-gdb's manual.
std::vector<Obstacle> obstacles_to_gpu_attach(const GpuPlatform& platform, const std::vector<std::size_t>& displays) {
  std::vector<Obstacle> obstacles;
  if (platform.is_wsl && !has(Capability::attach_under_wsl, platform.driver)) {
    obstacles.push_back({fmt::format("Under WSL, drivers for CUDA {} and later can't attach a debugger to a process.",
                                     to_string(*range_of(Capability::attach_under_wsl).until)),
                         "Start the program in the debugger: warpsight PROGRAM."});
  }
  if (platform.has_mps) {
    obstacles.push_back(
        {"An MPS server runs here, and NVIDIA's debugger can't attach to its clients. A client that writes a dump "
         "makes the other clients fault.",
         "Run the program outside MPS, by naming an empty folder in CUDA_MPS_PIPE_DIRECTORY."});
  }
  if (!displays.empty() && !platform.is_wsl) {
    obstacles.push_back(
        {fmt::format("A display is on GPU {}, which usually gives it a watchdog. NVIDIA's debugger can't attach to a "
                     "process on such a GPU.",
                     fmt::join(displays, " and GPU ")),
         "Choose another GPU with CUDA_VISIBLE_DEVICES, turn the watchdog off (Option \"Interactive\" \"0\" in "
         "xorg.conf), or start the program in the debugger: warpsight PROGRAM."});
  }
  return obstacles;
}

}  // namespace warpsight
