#pragma once

// Tells the processes of a job apart, by their places in the tree and what they have open.

#include <map>
#include <set>

#include "debugger/unattended/process_facts.hpp"

namespace warpsight {

enum class Role {
  worker,     // It uses a GPU, or is a rank that has yet to.
  helper,     // It descends from a worker, as those of a DataLoader do.
  launcher,   // A worker descends from it.
  bystander,  // Such as a `tee` that the job's output goes through.
};

std::map<int, Role> assign_roles(const std::map<int, ProcessFacts>& processes, const std::set<int>& gpu_users);

}  // namespace warpsight
