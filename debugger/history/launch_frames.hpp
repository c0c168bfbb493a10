#pragma once

#include <vector>

#include "debugger/model/frame.hpp"

namespace warpsight {

// nvcc puts several frames between a <<<launch>>> and the driver, the last of which bears the kernel's own name. This
// gives the first frame beyond them, or the first of all if the stack is not inside a launch.
std::vector<Frame>::const_iterator skip_launch_frames(const std::vector<Frame>& stack);

}  // namespace warpsight
