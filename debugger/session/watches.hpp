#pragma once

// An expression that a front end shows at every stop.

#include <string>
#include <vector>

#include "debugger/session/values.hpp"

namespace warpsight {

struct WatchedValue {
  std::vector<ThreadValue> lanes;  // For a GPU thread, the whole of its warp.
  std::string host_value;          // For a host thread.
  std::string caller;              // The function that it was evaluated in, unless that is the context's own.
};

// If the context's frame lacks one of the expression's names, the nearest caller that has them all is used. So a watch
// outlasts a step into a call.
WatchedValue evaluate_watch(Session& session, const Context& context, const std::string& expression, char format);

}  // namespace warpsight
