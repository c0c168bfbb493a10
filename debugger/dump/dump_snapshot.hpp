#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "debugger/dump/elf_file.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight::dump {

// Reads the tables down to the warps at once. Registers, stacks, memory and code are read when asked for.
class DumpSnapshot : public Snapshot {
 public:
  explicit DumpSnapshot(ElfFile file);

  const std::vector<Device>& devices() override { return devices_; }
  const std::vector<Grid>& grids() override { return grids_; }
  const std::vector<Warp>& warps() override { return warps_; }
  const std::vector<Fault>& faults() override { return faults_; }

  std::vector<PerLane<Address>> lane_pcs(std::span<const Warp> warps) override;
  std::vector<std::vector<Address>> return_addresses(std::span<const std::pair<Warp, LaneId>> threads) override;
  WarpRegisters registers(const Warp& warp) override;

  MemoryRead read(const Warp& warp, LaneId lane, MemoryLocation location, std::size_t size) override;
  std::optional<std::uint32_t> shared_size(const Warp& warp) override;
  std::optional<Extent> cluster_of(const Warp& warp) override;
  std::optional<GenericWindows> windows(const Warp& warp) override;
  std::optional<std::vector<AddressRange>> allocations(DeviceId device) override;

  std::optional<CodeImage> code_at(DeviceId device, Address pc) override;
  bool is_partial() const override { return file_.is_recovered(); }
  bool is_dump() const override { return true; }
  std::vector<std::string> cubins() const;
  const ElfFile& file() const { return file_; }

 private:
  struct GridParts {
    const Section* parameters = nullptr;
    const Section* constant_banks = nullptr;
    std::uint64_t parameter_offset = 0;
    std::uint64_t module = 0;
    std::optional<GenericWindows> windows;
  };
  struct WarpParts {
    std::size_t grid = 0;
    const Section* table = nullptr;
    std::uint32_t row = 0;
    const Section* lanes = nullptr;
    const Section* shared = nullptr;
    std::optional<std::uint32_t> shared_size;
    std::optional<Extent> cluster;  // Dumps have it for each block from driver 565.
    bool in_a_call = false;
  };
  struct Module {
    DeviceId device{};
    std::uint64_t handle = 0;
    const Section* relocated = nullptr;
    const Section* original = nullptr;
    std::optional<std::vector<AddressRange>> functions;
    std::string relocated_bytes;
    std::string original_bytes;
  };
  struct LaneParts {
    std::optional<Section> registers, predicates, local, stack;
  };
  using WindowsByContext = std::map<std::uint64_t, GenericWindows>;

  // In dump_tables.cpp.
  void read_device(const Section& table, std::size_t row, DeviceId device);
  WindowsByContext read_contexts(const Section* table, DeviceId device);
  void read_grids(const Section* table, DeviceId device, const WindowsByContext& windows);
  void read_blocks(const Section* table, const Fault& sm_fault);
  void read_warps(const Section* table, Warp block, const WarpParts& block_parts, const Fault& sm_fault);
  void read_global_memory();

  const WarpParts* parts_of(const Warp& warp) const;
  const PerLane<LaneParts>& lanes_of(const WarpParts& parts);
  MemoryRead read_global(Address address, std::size_t size) const;
  MemoryRead read_shared(const Warp& warp, Address offset, std::size_t size);
  MemoryRead read_parameters_at(const GridParts& grid, Address address, std::size_t size) const;
  MemoryRead read_constant(const GridParts& grid, MemoryLocation location, std::size_t size) const;
  bool holds(Module& module, Address pc);

  ElfFile file_;
  std::vector<Device> devices_;
  std::vector<Grid> grids_;
  std::vector<GridParts> grid_parts_;
  std::map<std::pair<DeviceId, GridId>, std::size_t> grid_positions_;
  std::vector<Warp> warps_;
  std::map<WarpSlot, WarpParts> warp_parts_;
  std::vector<Fault> faults_;
  std::vector<Module> modules_;  // Those with a running kernel first.
  std::vector<Section> global_;  // By address.
  bool has_all_global_ = false;

  const Section* cached_lane_table_ = nullptr;
  PerLane<LaneParts> cached_lanes_;
};

}  // namespace warpsight::dump
