#pragma once

// What `inspect` and `profile` return in a session. It is apart from output.hpp, which nearly everything includes.

#include <variant>

#include "debugger/inspect/inspection.hpp"
#include "debugger/profile/profile.hpp"

namespace warpsight {

struct ToolResult {
  std::variant<Inspection, CodeListing, GpuProfile, HostProfile> value;
  bool json = false;
};

}  // namespace warpsight
