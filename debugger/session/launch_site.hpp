#pragma once

#include <optional>

#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

// The stack of the host thread that is inside a launch. Only with blocking launches is that the running kernel's, and
// only if there is just one such thread.
std::optional<LaunchSite> find_launch_site(Session& session);

}  // namespace warpsight
