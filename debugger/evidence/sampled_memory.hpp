#pragma once

#include <vector>

#include "debugger/evidence/evidence.hpp"

namespace warpsight {

// A dump, completed by samples of the memory that it lacks. Given the process that it was taken of, it takes the
// samples as they are asked for.
class DumpWithSamples : public Snapshot {
 public:
  DumpWithSamples(Snapshot& dump, std::vector<MemorySample>& samples, Snapshot* live)
      : dump_(dump), samples_(samples), live_(live) {}

  MemoryRead read(const Warp& warp, LaneId lane, MemoryLocation location, std::size_t size) override;

  const std::vector<Device>& devices() override { return dump_.devices(); }
  const std::vector<Grid>& grids() override { return dump_.grids(); }
  const std::vector<Warp>& warps() override { return dump_.warps(); }
  const std::vector<Fault>& faults() override { return dump_.faults(); }
  std::vector<PerLane<Address>> lane_pcs(std::span<const Warp> warps) override { return dump_.lane_pcs(warps); }
  std::vector<std::vector<Address>> return_addresses(std::span<const std::pair<Warp, LaneId>> threads) override {
    return dump_.return_addresses(threads);
  }
  WarpRegisters registers(const Warp& warp) override { return dump_.registers(warp); }
  WarpRegisters lane_registers(const Warp& warp, LaneId lane) override { return dump_.lane_registers(warp, lane); }
  std::optional<std::uint32_t> shared_size(const Warp& warp) override { return dump_.shared_size(warp); }
  std::optional<Extent> cluster_of(const Warp& warp) override { return dump_.cluster_of(warp); }
  std::optional<GenericWindows> windows(const Warp& warp) override { return dump_.windows(warp); }
  std::optional<std::vector<AddressRange>> allocations(DeviceId device) override { return dump_.allocations(device); }
  std::optional<CodeImage> code_at(DeviceId device, Address pc) override { return dump_.code_at(device, pc); }
  bool is_dump() const override { return dump_.is_dump(); }
  bool is_partial() const override { return dump_.is_partial(); }

 private:
  Snapshot& dump_;
  std::vector<MemorySample>& samples_;
  Snapshot* live_;
};

}  // namespace warpsight
