#include "debugger/unattended/job_roles.hpp"

#include <algorithm>
#include <vector>

namespace warpsight {
namespace {

std::vector<int> ancestors_of(int pid, const std::map<int, ProcessFacts>& processes) {
  std::vector<int> ancestors;
  for (pid = processes.at(pid).parent; processes.contains(pid) && ancestors.size() < processes.size();
       pid = processes.at(pid).parent) {
    ancestors.push_back(pid);
  }
  return ancestors;
}

}  // namespace

std::map<int, Role> assign_roles(const std::map<int, ProcessFacts>& processes, const std::set<int>& gpu_users) {
  std::map<int, Role> roles;
  std::set<int> ranks;
  const auto add_worker = [&](int pid) {
    roles[pid] = Role::worker;
    for (const int ancestor : ancestors_of(pid, processes)) roles.try_emplace(ancestor, Role::launcher);
  };
  for (const auto& [pid, facts] : processes) {
    if (!gpu_users.contains(pid)) continue;
    add_worker(pid);
    if (facts.rank()) ranks.insert(*facts.rank());
  }
  // Everything that a rank's wrapper script starts has its number. The rank itself is the first to have CUDA's driver
  // or Python loaded.
  for (const auto& [pid, facts] : processes) {
    const bool could_be_rank = !facts.python_files.empty() || facts.has_library("libcuda.so");
    if (!roles.contains(pid) && could_be_rank && facts.rank() && ranks.insert(*facts.rank()).second) add_worker(pid);
  }
  for (const auto& [pid, facts] : processes) {
    const bool descends = std::ranges::any_of(ancestors_of(pid, processes), [&](int ancestor) {
      return roles.contains(ancestor) && roles.at(ancestor) == Role::worker;
    });
    roles.try_emplace(pid, descends ? Role::helper : Role::bystander);
  }
  return roles;
}

}  // namespace warpsight
