#pragma once

#include <string>

#include "debugger/profile/profile.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

StyledText gpu_profile_text(const GpuProfile& profile, bool unicode);

StyledText host_profile_text(const HostProfile& profile, bool unicode);

}  // namespace warpsight
