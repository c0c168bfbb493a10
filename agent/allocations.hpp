#pragma once

// All of these need the lock.

#include <cstdint>

#include "agent/format.hpp"

namespace warpsight::agent {

// Null if the table has no room.
Allocation* record_allocation(AllocationKind kind, std::uint64_t address, std::uint64_t bytes, Stacks stacks);
// Returns its size, or zero if it is not known.
std::uint64_t record_free(AllocationKind kind, std::uint64_t address, Stacks stacks, std::uint32_t stream);
// The latest that started there, freed or not.
Allocation* find_allocation(AllocationKind kind, std::uint64_t address);

}  // namespace warpsight::agent
