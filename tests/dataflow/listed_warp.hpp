#pragma once

// A kernel that is given as lines of SASS, and a stopped warp of it whose registers and memory the test chooses.

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "debugger/dataflow/program.hpp"
#include "debugger/dataflow/warp_facts.hpp"

namespace warpsight::testing {

// Line N is at address 16 * N, and is step N + 1 of the Program.
inline std::unique_ptr<dataflow::Program> listed_program(const std::vector<std::string_view>& lines) {
  auto function = std::make_shared<sass::Function>();
  for (const auto line : lines)
    function->instructions.push_back(
        sass::parse_instruction(line, function->instructions.size() * sass::instruction_size));
  function->symbol.is_kernel = true;
  function->symbol.size = lines.size() * sass::instruction_size;
  function->flow = sass::ControlFlow(function->instructions);
  return std::make_unique<dataflow::Program>(function, [](const sass::Instruction&) { return nullptr; });
}

constexpr dataflow::StepId step_of_line(std::uint32_t line) { return line + dataflow::Program::entry; }

// One full warp. Every lane has the same registers.
class ListedWarp : public Snapshot {
 public:
  static constexpr Address first_array = 0x7f0000000000;   // At c[0x0][0x210].
  static constexpr Address second_array = 0x7f0000400000;  // At c[0x0][0x218].

  std::vector<std::uint32_t> general;
  std::optional<std::uint32_t> predicates;
  std::map<std::pair<MemorySpace, Address>, std::uint32_t> words{
      {{MemorySpace::constant, 0x210}, first_array& dataflow::word_bits},
      {{MemorySpace::constant, 0x214}, first_array >> 32},
      {{MemorySpace::constant, 0x218}, second_array& dataflow::word_bits},
      {{MemorySpace::constant, 0x21c}, second_array >> 32}};

  const std::vector<Device>& devices() override { return devices_; }
  const std::vector<Grid>& grids() override { return grids_; }
  const std::vector<Warp>& warps() override { return warps_; }
  const std::vector<Fault>& faults() override { return faults_; }
  std::vector<PerLane<Address>> lane_pcs(std::span<const Warp> warps) override {
    return std::vector<PerLane<Address>>(warps.size());
  }
  std::vector<std::vector<Address>> return_addresses(std::span<const std::pair<Warp, LaneId>> threads) override {
    return std::vector<std::vector<Address>>(threads.size());
  }
  WarpRegisters registers(const Warp& /*warp*/) override {
    WarpRegisters all;
    all.general.fill(general);
    all.predicates.fill(predicates);
    return all;
  }
  MemoryRead read(const Warp& /*warp*/, LaneId /*lane*/, MemoryLocation location, std::size_t size) override {
    const auto word = words.find({location.space, location.address});
    if (word == words.end() || size > 4) return Unreadable{};
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(&word->second);
    return std::vector(bytes, bytes + size);
  }
  std::optional<std::uint32_t> shared_size(const Warp& /*warp*/) override { return std::nullopt; }
  std::optional<GenericWindows> windows(const Warp& /*warp*/) override {
    return GenericWindows{0x7e0000000000, 0x7d0000000000};
  }
  std::optional<std::vector<AddressRange>> allocations(DeviceId /*device*/) override { return std::nullopt; }
  std::optional<CodeImage> code_at(DeviceId /*device*/, Address /*pc*/) override { return std::nullopt; }

 private:
  std::vector<Device> devices_{{}};
  std::vector<Grid> grids_{{.blocks = {2, 1, 1}, .threads = {32, 1, 1}}};
  std::vector<Warp> warps_{{.valid = LaneMask::all(), .active = LaneMask::all()}};
  std::vector<Fault> faults_;
};

}  // namespace warpsight::testing
