#pragma once

#include <string>

#include "debugger/profile/profile.hpp"

namespace warpsight {

std::string gpu_profile_document(const GpuProfile& profile);
std::string host_profile_document(const HostProfile& profile);

}  // namespace warpsight
