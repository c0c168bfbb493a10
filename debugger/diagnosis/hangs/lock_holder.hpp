#pragma once

#include <optional>

#include "debugger/diagnosis/hangs/groups.hpp"

namespace warpsight::hangs {

// Nothing records who holds a lock. Its holder has exited if no thread on the GPU can be holding it, and some that
// could have taken it are gone.
std::optional<Cause> lock_holder_exited(Snapshot& snapshot, Census& census, const std::vector<Group>& groups);

}  // namespace warpsight::hangs
