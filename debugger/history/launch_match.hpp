#pragma once

// Tells which of the recorded launches a kernel on the GPU is.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debugger/history/history.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight::agent {
struct Operation;
}

namespace warpsight::history {

// What is known of the kernel. Without a number of either kind, it is taken to be running still.
struct LaunchQuery {
  std::string symbol;  // Mangled, or demangled with its parameters.
  std::optional<Extent> blocks;
  std::optional<Extent> threads;
  std::string parameters;  // As the kernel sees them. May be empty.
  std::optional<GridId> grid;
  std::optional<std::uint64_t> number;
  std::optional<std::uint64_t> kernel_number;
  std::optional<std::uint32_t> node;
};

// It points into the History.
struct LaunchMatch {
  const agent::Operation* kernel;  // The launch, or a graph's node.
  const agent::Operation* queued;  // The launch again, or the graph's replay.
  std::uint64_t time;              // When the kernel's parameters were given: for a node, at its capture.
};

// `snapshot` gives the kernel's symbol and parameters, and may be null.
LaunchQuery query_for(const Grid& grid, Snapshot* snapshot);

// All that fit, oldest first.
std::vector<LaunchMatch> matching_launches(const History& history, const LaunchQuery& query);

// What the matches have in common. Empty if there are none.
std::optional<LaunchSite> site_of(const History& history, const std::vector<LaunchMatch>& matches, Sources& sources);

}  // namespace warpsight::history
