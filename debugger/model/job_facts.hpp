#pragma once

// What is known of the host's side of a job: who launched a kernel, who made an allocation, where each process is.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debugger/model/frame.hpp"

namespace warpsight {

// Who launched the kernel.
struct LaunchSite {
  std::vector<Frame> host_frames;  // Innermost first, as are the Python ones.
  std::vector<Frame> python_frames;
  std::vector<Frame> python_main_thread;  // Where the launch is not known: how far Python had got since.
};

}  // namespace warpsight
