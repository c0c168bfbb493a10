#pragma once

// Who waits for whom, and so who is to blame.

#include "debugger/diagnosis/hangs/groups.hpp"

namespace warpsight::hangs {

// Fills `waits_for` and `suspect`, from the groups' states, barriers and mbarriers, and puts the suspects first.
void relate(Snapshot& snapshot, Census& census, Groups& groups);

// Whether a chain of waits leads from one group to the other.
bool leads_to(const std::vector<Group>& groups, std::size_t from, std::size_t to);

// How many threads a set has in one block.
std::uint64_t threads_in_block(const std::vector<ThreadSet>& sets, std::uint64_t block);

// Whether as many threads of the block have exited as its mbarrier lacks arrivals.
bool awaits_exited_threads(const WaitGroup& group);

}  // namespace warpsight::hangs
