#pragma once

#include <memory>

#include "debugger/machine/machine.hpp"
#include "debugger/remote/link.hpp"

namespace warpsight::remote {

// Doesn't wait. If the far side can't make one, path() fails.
std::unique_ptr<ProgramTerminal> open_remote_terminal(const std::shared_ptr<Link>& link,
                                                      std::function<void(std::string_view)> on_output);

}  // namespace warpsight::remote
