#pragma once

#include <memory>

#include "debugger/machine/machine.hpp"
#include "debugger/remote/route.hpp"

namespace warpsight::remote {

// Logs in, once. Call it before anything takes the terminal, since the user may be asked for a password.
// `on_progress` gets text to show while a login is slow.
std::shared_ptr<Machine> connect(Route route, const std::function<void(std::string_view)>& on_progress = {});

// Relative paths on a remote machine now start in the first of these folders that it has, else where the login did.
// Does nothing to any other machine.
void work_in(Machine& machine, const std::vector<std::string>& folders);

}  // namespace warpsight::remote
