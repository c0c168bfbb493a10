#pragma once

// How an infinity or a NaN came to be in global memory before the held launch read it.

#include <optional>
#include <string>
#include <vector>

#include "debugger/nan/host_facts.hpp"
#include "debugger/nan/launched_kernel.hpp"

namespace warpsight::nan {

struct Writer {
  std::string sentence;
  bool is_the_host = false;
  std::vector<Frame> frames;  // Of a kernel's store.
  std::optional<LaunchSite> site;
};

Writer find_writer(LaunchedKernel& reader, Modules& modules, HostFacts& host, Address address, NumberFormat format,
                   bool is_nan);

// "at chain.cu:21", or "in this kernel" with no line.
std::string describe_location(const std::vector<Frame>& frames);

}  // namespace warpsight::nan
