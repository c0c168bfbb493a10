#pragma once

// The sentences of a hang's report.

#include <string>
#include <vector>

#include "debugger/diagnosis/hangs/details.hpp"
#include "debugger/diagnosis/hangs/groups.hpp"

namespace warpsight::hangs {

// About what the group waits on. `last` is as its last thread sees it.
std::vector<std::string> notes_on_wait(const Group& group, const WaitDetails& first, const WaitDetails& last);

// About whom it waits for, and who has exited. The groups are in their final order.
std::vector<std::string> notes_on_others(const std::vector<Group>& groups, std::size_t at);

std::string hang_verdict(const std::vector<Group>& groups);

// What to check, given the first suspect.
std::vector<std::string> hang_next_steps(const std::vector<Group>& groups);

}  // namespace warpsight::hangs
