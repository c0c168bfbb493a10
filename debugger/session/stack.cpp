#include "debugger/session/stack.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/targets/symbols.hpp"

namespace warpsight {

std::vector<Frame> stack_of(Session& session, const Focus& focus, int limit) {
  return gdb::stack(session.link(), Focus(focus), limit);
}

std::vector<std::vector<Frame>> stacks_of(Session& session, const std::vector<GpuFocus>& threads) {
  return gdb::stacks(session.link(), threads);
}

std::vector<Frame>::const_iterator skip_launch_frames(const std::vector<Frame>& stack) {
  const auto launch = std::find_if(stack.rbegin(), stack.rend(), [](const Frame& frame) {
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

std::vector<HostThread> host_threads(Session& session) {
  return session.has_process() ? gdb::host_threads(session.link()) : std::vector<HostThread>{};
}

Frame resolve_location(Session& session, const std::string& location) {
  return gdb::resolve_location(session.link(), Context(session.context()), location.empty() ? "main" : location);
}

std::vector<std::string> source_files(Session& session) { return gdb::source_files(session.link()); }

}  // namespace warpsight
