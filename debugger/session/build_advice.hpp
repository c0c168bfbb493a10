#pragma once

// What to tell a user whose kernel has no variables or no lines. It fits the maker of the kernel that stopped.

#include <string>

#include "debugger/session/session.hpp"

namespace warpsight {

std::string advice_for_variables(const Session& session);
std::string advice_for_lines(const Session& session);

}  // namespace warpsight
