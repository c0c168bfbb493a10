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

std::vector<HostThread> host_threads(Session& session) {
  return session.has_process() ? gdb::host_threads(session.link()) : std::vector<HostThread>{};
}

Frame resolve_location(Session& session, const std::string& location) {
  return gdb::resolve_location(session.link(), Context(session.context()), location.empty() ? "main" : location);
}

std::vector<std::string> source_files(Session& session) { return gdb::source_files(session.link()); }

}  // namespace warpsight
