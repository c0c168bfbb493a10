#pragma once

// The circumstances of a machine's GPUs that decide whether a debugger can attach, and how dumps are asked for.

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "debugger/machine/machine.hpp"
#include "debugger/machine/ptrace.hpp"
#include "debugger/model/architecture.hpp"

namespace warpsight {

struct GpuPlatform {
  std::optional<Release> driver;  // The release of CUDA that the driver came with.
  bool is_wsl = false;            // Its processes open /dev/dxg in place of /dev/nvidia*, and it has no dump pipe.
  bool has_mps = false;           // A program started in this environment would be a client of an MPS server.
};

// One round trip that takes a few milliseconds. Only under WSL does it run nvidia-smi.
GpuPlatform gpu_platform(Machine& machine);
// "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.183.01  Sun May 12…", from /proc/driver/nvidia/version.
std::optional<Release> parse_kernel_module_version(std::string_view text);

// The GPUs that drive a display, by nvidia-smi's numbers. They have a watchdog unless the display server turns it off.
// This runs nvidia-smi, which can take seconds.
std::vector<std::size_t> gpus_with_displays(Machine& machine);

// Why NVIDIA's debugger can't attach to a running process here, whatever the rules of ptrace allow. A program that
// the debugger starts itself is not affected.
std::vector<Obstacle> obstacles_to_gpu_attach(const GpuPlatform& platform, const std::vector<std::size_t>& displays);

}  // namespace warpsight
