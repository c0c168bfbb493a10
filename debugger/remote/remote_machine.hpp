#pragma once

#include <memory>

#include "debugger/remote/route.hpp"
#include "debugger/toolkit/machine.hpp"

namespace warpsight::remote {

// Logs in, once. Call it before anything takes the terminal, since the user may be asked for a password.
// `on_progress` gets text to show while a login is slow.
std::shared_ptr<Machine> connect(Route route, const std::function<void(std::string_view)>& on_progress = {});

}  // namespace warpsight::remote
