#pragma once

#include <string>

#include "debugger/profile/profile.hpp"
#include "ui_tty/views/styled_text.hpp"

namespace warpsight {

StyledText gpu_profile_text(const GpuProfile& profile, bool unicode);
std::string gpu_profile_document(const GpuProfile& profile);

StyledText host_profile_text(const HostProfile& profile, bool unicode);
std::string host_profile_document(const HostProfile& profile);

}  // namespace warpsight
