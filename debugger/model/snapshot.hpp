#pragma once

// The read-only view of a stopped GPU. A dump and a live process both give one, and diagnosis can't tell which it has.
// On a live process the first call of each kind costs round trips, so ask for details only of the warps that matter.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "debugger/model/coordinates.hpp"

namespace warpsight {

struct Device {
  DeviceId id{};
  std::string name;          // "NVIDIA H100 80GB HBM3"
  std::string architecture;  // "sm_90"
  std::uint32_t sm_count = 0;
  std::uint32_t warps_per_sm = 0;
};

// One launch of a kernel, as the GPU sees it.
struct Grid {
  DeviceId device{};
  GridId id{};
  Extent blocks;  // Zero in a report from compute-sanitizer, which tells only the kernel.
  Extent threads;
  std::optional<Extent> cluster;
  std::optional<Address> entry;  // The kernel's first instruction.
  // "wild_read(float*, float const*, long*)". A snapshot may leave it empty: the code's symbols have it too.
  std::string kernel;
  // The driver gives a cooperative launch's size as (1,1,1). `blocks` is then only known to hold those seen.
  bool blocks_known = true;

  void cover(BlockIndex block);
};

struct Warp {
  WarpSlot slot;
  GridId grid{};
  BlockIndex block;
  std::uint32_t rank = 0;  // In its block: lane L is the block's thread 32 * rank + L.
  LaneMask valid;          // Lanes that have not exited.
  LaneMask active;
  Address pc = 0;       // The active lanes' next instruction.
  bool broken = false;  // Held by a breakpoint or a trap. A live process tells this only of the warp that stopped it.
};

inline ThreadIndex thread_of(const Warp& warp, LaneId lane, const Grid& grid) {
  return from_linear<ThreadIndex>(std::uint64_t{warp.rank} * lanes_per_warp + number(lane), grid.threads);
}

template <class T>
using PerLane = std::array<T, lanes_per_warp>;

// An exception that the hardware raised.
struct Fault {
  std::uint32_t code = 0;  // A CUDBGException_t, numbered as cudadebugger.h has it. 0 if an old driver gave none.
  DeviceId device{};
  SmId sm{};
  std::optional<WarpId> warp;  // Empty when the warp has exited, or only the SM is known.
  LaneMask lanes;              // Those marked with it. Most exceptions mark every active lane, guilty or not.
  std::optional<Address> pc;   // The faulting instruction.
  std::string message;         // The driver's own words, where it gives any.
};

struct WarpRegisters {
  PerLane<std::vector<std::uint32_t>> general;       // Those allocated. Empty for a lane that has exited.
  PerLane<std::optional<std::uint32_t>> predicates;  // Bit N is PN.
  std::vector<std::uint32_t> uniform;
  std::optional<std::uint32_t> uniform_predicates;
};

enum class MemorySpace { global, shared, local, constant, parameter, generic };

struct MemoryLocation {
  MemorySpace space = MemorySpace::global;
  // Shared and local: the offset that LDS and LDL use. Constant: the offset in `bank`, as in c[bank][offset].
  // Parameter: the offset from the first parameter.
  Address address = 0;
  std::uint32_t bank = 0;
};

struct Unmapped {};    // Proof that nothing is there.
struct Unreadable {};  // No proof of anything: a light dump, say.
using MemoryRead = std::variant<Unreadable, Unmapped, std::vector<std::uint8_t>>;

struct AddressRange {
  Address start = 0;
  std::uint64_t size = 0;

  bool contains(Address address) const { return address - start < size; }
};

// Where shared and local memory appear among generic addresses.
struct GenericWindows {
  Address shared = 0;
  Address local = 0;
};

// A loaded cubin. The views last as long as the snapshot.
struct CodeImage {
  std::string_view relocated;  // Its symbols hold the addresses that the code runs at.
  std::string_view original;   // Before relocation. May be empty.
};

class Snapshot {
 public:
  virtual ~Snapshot() = default;

  virtual const std::vector<Device>& devices() = 0;
  virtual const std::vector<Grid>& grids() = 0;
  // Every resident warp, ordered by slot.
  virtual const std::vector<Warp>& warps() = 0;
  virtual const std::vector<Fault>& faults() = 0;

  // Each valid lane's next instruction, for each of the warps. Free for a warp whose lanes are all active.
  virtual std::vector<PerLane<Address>> lane_pcs(std::span<const Warp> warps) = 0;
  // Of the calls that were not inlined, innermost first, for each of the threads.
  virtual std::vector<std::vector<Address>> return_addresses(std::span<const std::pair<Warp, LaneId>> threads) = 0;
  virtual WarpRegisters registers(const Warp& warp) = 0;
  // The same, but the other lanes may be left out where that is cheaper.
  virtual WarpRegisters lane_registers(const Warp& warp, LaneId /*lane*/) { return registers(warp); }

  // As that lane sees it.
  virtual MemoryRead read(const Warp& warp, LaneId lane, MemoryLocation location, std::size_t size) = 0;
  // The offsets below this are the block's.
  virtual std::optional<std::uint32_t> shared_size(const Warp& warp) = 0;
  // The size of the block's own cluster. From Blackwell on, a launch can name a preferred size besides the grid's, and
  // each cluster gets one or the other.
  virtual std::optional<Extent> cluster_of(const Warp& warp);
  virtual std::optional<GenericWindows> windows(const Warp& warp) = 0;
  // All mapped global memory, ordered by address, where the source has such a list.
  virtual std::optional<std::vector<AddressRange>> allocations(DeviceId device) = 0;

  virtual std::optional<CodeImage> code_at(DeviceId device, Address pc) = 0;

  // Advice differs: a dump can be taken again with more in it, or the program debugged live.
  virtual bool is_dump() const { return false; }
  // Whether warps that were on the GPU may be missing, as from a dump that was cut short.
  virtual bool is_partial() const { return false; }

  // Null if there is none.
  const Grid* grid_of(const Warp& warp);
  const Warp* warp_at(WarpSlot slot);
};

}  // namespace warpsight
