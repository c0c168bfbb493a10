#pragma once

// Asks at a stop what the reader of a recording will want, since later nobody can.

#include <map>
#include <memory>
#include <string>

#include "debugger/session/session.hpp"

namespace warpsight::recording {

enum class Survey {
  none,
  brief,  // The focused thread's stack, locals and sources, and the list of warps.
  full,   // Also its registers and code, the same for its warp, and a look at its block, other warps and the host.
};

using SourcesByName = std::map<std::string, std::shared_ptr<const SourceFile>>;

// Changes nothing and never fails. The most useful comes first, and it ends early on an interrupt, or after a few
// seconds. Returns the sources that the stacks name.
SourcesByName survey_stop(Session& session, Survey survey);

}  // namespace warpsight::recording
