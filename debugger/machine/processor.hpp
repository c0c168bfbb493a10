#pragma once

// warpsight is built for x86-64, and so are the libraries that it puts into a job. It also knows system calls by
// x86-64's numbers. All such work asks here first, since a machine behind --ssh may have another processor, as a GH200
// does. Everything else goes through NVIDIA's programs and the shell, and is the same on any processor.

#include <optional>
#include <string>
#include <string_view>

#include "debugger/machine/machine.hpp"

namespace warpsight {

// As `uname -m` names it.
constexpr std::string_view own_processor = "x86_64";

// The machine's processor, unless it is our own. For a remote machine this is one round trip.
std::optional<std::string> foreign_processor(Machine& machine);

// Fails on a foreign processor. `feature` starts the message: "The job's history".
void require_own_processor(Machine& machine, std::string_view feature);

}  // namespace warpsight
