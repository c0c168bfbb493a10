#pragma once

// Lets a debugger pass many launches without stopping at each. The library counts them and compares watched memory,
// and raises SIGTRAP only when the debugger is needed. The debugger reads and writes the gate in the process's memory.

#include <array>
#include <cstddef>
#include <cstdint>

#include "agent/format.hpp"

namespace warpsight::agent {

constexpr const char* gate_symbol = "warpsight_launch_gate";
constexpr const char* gate_variable = "WARPSIGHT_LAUNCH_GATE";  // 1 asks for a stop before the first launch.

constexpr std::size_t gate_counters = 8;
constexpr std::size_t gate_ranges = 4;
constexpr std::size_t largest_gate_range = 4096;

enum class Counting : std::uint64_t { off, launches, matching_kernels };

struct GateCounter {
  Counting counting;
  std::uint64_t target;  // The count to stop before. Zero stands for every one.
  // Only a kernel whose symbol holds this can match, so the debugger is not asked about the others.
  std::array<char, 48> needle;

  bool operator==(const GateCounter&) const = default;
};

struct GateRange {
  std::uint64_t address;
  std::uint64_t bytes;

  bool operator==(const GateRange&) const = default;
};

// The debugger writes these.
struct GateOrders {
  std::uint64_t generation;   // It grows with each change.
  std::uint64_t stop_before;  // A launch's number, or zero.
  std::uint64_t stop_after;
  std::array<GateCounter, gate_counters> counters;
  std::array<GateRange, gate_ranges> watched;

  bool operator==(const GateOrders&) const = default;
};

// All but the first two are raised with the context's earlier work finished.
enum class GateReason : std::uint64_t {
  none,
  needs_orders,  // There is a kernel that the debugger has not matched against its patterns yet.
  before_launch,
  after_launch,
  watch_began,  // From here on, the library compares the watched memory around each launch.
  changed_before_launch,
  changed_by_launch,
};

// Why the library has raised SIGTRAP.
struct GateEvent {
  GateReason reason;
  std::uint64_t launch;                             // Its number.
  std::uint64_t reached;                            // A bit for each counter whose target is in this launch.
  std::array<std::uint64_t, gate_counters> counts;  // Before this launch.
};

struct GateKernel {
  std::uint64_t symbol;  // The address of its mangled name.
  std::uint32_t symbol_bytes;
  std::uint16_t is_matched;  // The debugger writes this and the next.
  std::uint16_t matches;     // A bit for each counter.
  std::uint64_t runs;        // Those in graphs too.
};

struct LaunchGate {
  GateOrders orders;
  GateEvent event;
  std::uint64_t kernel_count;
  std::array<GateKernel, 16384> kernels;
};

struct Intercepted;

// The library's side: makes the call of a launch that is not captured, and returns its result. `graph` is zero for a
// kernel. It is called without the lock.
int pass_through_gate(Intercepted& call, std::uint64_t number, ItemId kernel, std::uint32_t graph);

}  // namespace warpsight::agent
