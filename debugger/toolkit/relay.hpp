#pragma once

#include "base/process.hpp"

namespace warpsight {

// Passes our standard input, and the signals that would end us, to a process until it has exited.
void relay_until_exit(Process& process);

}  // namespace warpsight
