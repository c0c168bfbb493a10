#pragma once

// A warp of a cubin that nvcc has just made, with no GPU: for architectures, and exceptions, of which we have no dump.

#include <elf.h>

#include <cstring>
#include <map>
#include <string>

#include "debugger/binary/cubin.hpp"
#include "debugger/model/snapshot.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {

inline std::string accesses_cubin(int architecture, Build build = Build::optimised) {
  return read_file(
      cuda_program("tests/data/programs/accesses.cu", build, {"-cubin", "-arch=sm_" + std::to_string(architecture)}));
}

// Gives each section of code an address, as the driver does.
inline std::string loaded(std::string cubin, Address base = 0x7f0000100000) {
  Elf64_Ehdr header;
  std::memcpy(&header, cubin.data(), sizeof header);
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    Elf64_Shdr section;
    char* const place = &cubin[header.e_shoff + index * sizeof section];
    std::memcpy(&section, place, sizeof section);
    if ((section.sh_flags & SHF_EXECINSTR) != 0) section.sh_addr = base + (index << 16);
    std::memcpy(place, &section, sizeof section);
  }
  return cubin;
}

// Block (3,0,0) of kernel<<<4,32>>>(base, rows, step, stride). Only its last lane is left, at the first instruction.
class StagedWarp : public Snapshot {
 public:
  static constexpr Address base = 0x7f12fffff000;  // Near a carry.
  static constexpr Address rows = 0x7f2000000000;
  static constexpr std::int64_t step = 7;
  static constexpr std::int64_t stride = 0x123456789;
  static constexpr std::int64_t block = 3;
  static std::int64_t row(std::int64_t thread) { return thread * 37 - 100; }

  StagedWarp(std::string cubin, const std::string& kernel) : cubin_(std::move(cubin)) {
    const Address entry = sass::Cubin(cubin_).function_named(kernel)->address;
    grids_ = {{.blocks = {4, 1, 1}, .threads = {32, 1, 1}, .entry = entry}};
    const auto last = LaneMask::only(LaneId{31});
    staged_warps = {{.block = {block, 0, 0}, .valid = last, .active = last, .pc = entry}};
  }

  std::vector<Warp> staged_warps;
  std::vector<Fault> staged_faults;

  const std::vector<Device>& devices() override { return devices_; }
  const std::vector<Grid>& grids() override { return grids_; }
  const std::vector<Warp>& warps() override { return staged_warps; }
  const std::vector<Fault>& faults() override { return staged_faults; }
  std::vector<PerLane<Address>> lane_pcs(std::span<const Warp> warps) override {
    std::vector<PerLane<Address>> pcs(warps.size());
    for (std::size_t at = 0; at < warps.size(); ++at) pcs[at].fill(warps[at].pc);
    return pcs;
  }
  std::vector<std::vector<Address>> return_addresses(std::span<const std::pair<Warp, LaneId>> threads) override {
    return std::vector<std::vector<Address>>(threads.size());
  }
  WarpRegisters registers(const Warp& /*warp*/) override { return {}; }
  std::optional<std::uint32_t> shared_size(const Warp& /*warp*/) override { return std::nullopt; }
  std::optional<GenericWindows> windows(const Warp& /*warp*/) override {
    return GenericWindows{0x7e0000000000, 0x7d0000000000};
  }
  std::optional<std::vector<AddressRange>> allocations(DeviceId /*device*/) override { return std::nullopt; }
  std::optional<CodeImage> code_at(DeviceId /*device*/, Address pc) override {
    return sass::Cubin(cubin_).function_at(pc) != nullptr ? std::optional(CodeImage{cubin_, {}}) : std::nullopt;
  }

  MemoryRead read(const Warp& /*warp*/, LaneId /*lane*/, MemoryLocation location, std::size_t size) override {
    const std::array<std::uint64_t, 4> parameters{base, rows, step, stride};
    std::array<std::int32_t, 64> table{};
    for (std::size_t at = 0; at < table.size(); ++at)
      table[at] = static_cast<std::int32_t>(row(static_cast<std::int64_t>(at)));
    const auto slice = [&](const auto& memory, Address offset) -> MemoryRead {
      if (offset > sizeof memory || size > sizeof memory - offset) return Unreadable{};
      const auto* const bytes = reinterpret_cast<const std::uint8_t*>(memory.data()) + offset;
      return std::vector(bytes, bytes + size);
    };
    if (location.space == MemorySpace::parameter) return slice(parameters, location.address);
    return location.space == MemorySpace::global ? slice(table, location.address - rows) : Unreadable{};
  }

 private:
  std::string cubin_;
  std::vector<Device> devices_{{}};
  std::vector<Grid> grids_;
};

}  // namespace warpsight::testing
