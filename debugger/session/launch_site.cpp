#include "debugger/session/launch_site.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/session/python_frames.hpp"

namespace warpsight {
namespace {

bool is_launch(const Frame& frame) {
  return contains(frame.function, "LaunchKernel") || contains(frame.function, "LaunchCooperativeKernel") ||
         contains(frame.function, "GraphLaunch") || frame.function.starts_with("__device_stub_");
}

}  // namespace

std::optional<LaunchSite> find_launch_site(Session& session) {
  std::optional<LaunchSite> site;
  for (const auto& thread : host_threads(session)) {
    const auto stack = stack_of(session, thread.focus);
    const auto launch = std::find_if(stack.rbegin(), stack.rend(), is_launch);
    if (launch == stack.rend()) continue;
    if (site) return std::nullopt;
    site = LaunchSite{.host_frames = {launch.base(), stack.end()}, .python_frames = python_frames(session, thread)};
  }
  return site;
}

}  // namespace warpsight
