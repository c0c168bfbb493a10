#pragma once

#include <optional>

#include "debugger/history/history.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/nan/stores/held_store.hpp"

namespace warpsight::nan {

// What a process's history, if it has one, knows of a launch.
class HostFacts {
 public:
  HostFacts(std::optional<history::History> history, Sources& sources);

  // Where the history doesn't have the launch, this holds its numbers alone.
  LaunchSite site_of(const KernelLaunch& launch);
  // As it was at that launch.
  std::optional<Allocation> allocation_at(Address address, const KernelLaunch& launch) const;

 private:
  std::optional<history::History> history_;
  Sources& sources_;
};

}  // namespace warpsight::nan
