#pragma once

#include <string>

#include "base/files.hpp"
#include "debugger/toolkit/machine.hpp"

namespace warpsight {

// Copies a file of any size from the machine to here, whole or not at all, and for its owner only.
void fetch_file(Machine& machine, const std::string& from, const Path& to);

}  // namespace warpsight
