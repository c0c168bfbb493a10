#include "debugger/session/launch_site.hpp"

#include "debugger/session/python_frames.hpp"

namespace warpsight {
std::optional<LaunchSite> find_launch_site(Session& session) {
  std::optional<LaunchSite> site;
  for (const auto& thread : host_threads(session)) {
    const auto stack = stack_of(session, thread.focus);
    const auto launch = skip_launch_frames(stack);
    if (launch == stack.begin()) continue;
    if (site) return std::nullopt;
    site = LaunchSite{.host_frames = {launch, stack.end()}, .python_frames = python_frames(session, thread)};
  }
  return site;
}

}  // namespace warpsight
