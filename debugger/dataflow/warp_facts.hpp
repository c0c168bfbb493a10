#pragma once

// What a stopped warp can tell the analysis. Answers are remembered, since on a live process each costs a round trip.

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "debugger/binary/cubin.hpp"
#include "debugger/dataflow/effect.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight::dataflow {

// Shared and local memory have this much address space each. In a cluster, a shared address has a block's rank above.
constexpr std::uint64_t window_size = 1 << 24;

// Where shared and local memory appear among generic addresses.
struct KnownWindows {
  Address local = 0;
  std::optional<Address>
      shared;  // Empty if it can't be found, which means that no register of the warp points into it.
};

std::optional<std::uint32_t> value_in(const WarpRegisters& registers, LaneId lane, Variable variable);
bool overlap(MemoryLocation a, std::uint64_t a_bytes, MemoryLocation b, std::uint64_t b_bytes);

// The driver gives a cooperative launch's size as (1,1,1). Where a resident block disproves that, this marks it as
// unknown.
Grid launch_of(Snapshot& snapshot, const Grid& reported);

class WarpFacts {
 public:
  // The snapshot must outlast this, and hold the warp's grid.
  WarpFacts(Snapshot& snapshot, const Warp& warp);

  Snapshot& snapshot() const { return snapshot_; }
  const Warp& warp() const { return warp_; }
  const Grid& grid() const { return grid_; }
  // Including those that have exited.
  LaneMask launched_lanes() const;
  // Null if the kernel's cubin is missing.
  const sass::Cubin* cubin() const { return cubin_ ? &*cubin_ : nullptr; }
  // 90 for sm_90. If the cubin is missing, a number above any.
  std::uint32_t architecture() const { return cubin_ ? cubin_->architecture() : ~0U; }
  const sass::Symbol* kernel() const { return kernel_; }
  const sass::KernelLayout& layout() const { return layout_; }

  Address pc(LaneId lane);
  const std::vector<Address>& return_addresses(LaneId lane);
  // A register or a predicate at the stop.
  std::optional<std::uint32_t> value_of(LaneId lane, Variable variable);

  std::optional<std::uint32_t> special(LaneId lane, Special which);
  Bits constant(std::uint32_t bank, std::uint64_t offset);
  std::optional<std::uint64_t> parameter(std::uint64_t offset, std::size_t bytes);
  const std::optional<KnownWindows>& windows();
  // Turns a generic address into one in its own space. It stays generic where the windows aren't known.
  MemoryLocation resolve(MemorySpace space, Address address);
  // Reads up to 8 bytes as they are at the stop.
  std::optional<std::uint64_t> memory(LaneId lane, MemoryLocation location, std::size_t bytes);

 private:
  void find_kernel();
  void read_grid_size();
  std::optional<KnownWindows> find_windows();
  std::optional<Address> probe_for_shared_window(Address local_window);
  std::optional<std::uint32_t> launch_constant(std::uint64_t offset);

  Snapshot& snapshot_;
  Warp warp_;
  Grid grid_;
  std::optional<sass::Cubin> cubin_;
  const sass::Symbol* kernel_ = nullptr;
  sass::KernelLayout layout_;
  std::optional<PerLane<Address>> pcs_;
  std::optional<PerLane<std::vector<Address>>> stacks_;
  std::optional<WarpRegisters> registers_;
  std::optional<std::optional<KnownWindows>> windows_;
  // By space, bank or lane, address and size. Empty where it couldn't be read.
  std::map<std::tuple<MemorySpace, std::uint32_t, Address, std::size_t>, std::vector<std::uint8_t>> reads_;
};

}  // namespace warpsight::dataflow
