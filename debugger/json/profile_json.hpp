#pragma once

#include <nlohmann/json_fwd.hpp>

#include "debugger/profile/profile.hpp"

namespace warpsight {

nlohmann::ordered_json gpu_profile_json(const GpuProfile& profile);
nlohmann::ordered_json host_profile_json(const HostProfile& profile);

}  // namespace warpsight
