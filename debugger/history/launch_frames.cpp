#include "debugger/history/launch_frames.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace warpsight {

std::vector<Frame>::const_iterator skip_launch_frames(const std::vector<Frame>& stack) {
  const auto launch = std::find_if(stack.rbegin(), stack.rend(), [](const Frame& frame) {
    if (is_user_code(frame)) return contains(frame.function, "__device_stub_");
    return contains(frame.function, "LaunchKernel") || contains(frame.function, "LaunchCooperativeKernel") ||
           contains(frame.function, "GraphLaunch") || contains(frame.function, "__device_stub_");
  });
  if (launch == stack.rend() || launch == stack.rbegin()) return launch.base();
  const auto& caller = launch.base()->function;
  const auto name = caller.substr(0, caller.find_first_of("(<"));
  const bool is_wrapper = contains(launch->function, "__device_stub_") &&
                          contains(launch->function, name.substr(name.find_last_of(": ") + 1));
  return launch.base() + (is_wrapper && !name.empty() ? 1 : 0);
}

}  // namespace warpsight
