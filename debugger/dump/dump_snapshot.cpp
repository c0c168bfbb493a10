#include "debugger/dump/dump_snapshot.hpp"

#include <array>
#include <bit>

#include "base/error.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/dump/tables.hpp"

namespace warpsight::dump {
namespace {

constexpr std::uint64_t largest_cubin = std::uint64_t{1} << 30;
// Of a block's shared memory and of a thread's local memory. Above it, a shared offset holds a rank in the cluster.
constexpr Address window_size = Address{1} << 24;

std::optional<std::uint32_t> predicate_bits(const std::vector<std::uint32_t>& predicates) {
  if (predicates.empty()) return std::nullopt;
  std::uint32_t bits = 0;
  for (std::size_t at = 0; at < std::min<std::size_t>(predicates.size(), 32); ++at) {
    bits |= (predicates[at] != 0 ? 1U : 0U) << at;
  }
  return bits;
}

MemoryRead bytes_or_unreadable(std::optional<std::vector<std::uint8_t>> bytes) {
  return bytes ? MemoryRead(std::move(*bytes)) : Unreadable{};
}

}  // namespace

const DumpSnapshot::WarpParts* DumpSnapshot::parts_of(const Warp& warp) const {
  const auto found = warp_parts_.find(warp.slot);
  return found != warp_parts_.end() ? &found->second : nullptr;
}

const PerLane<DumpSnapshot::LaneParts>& DumpSnapshot::lanes_of(const WarpParts& parts) {
  if (cached_lane_table_ == parts.lanes) return cached_lanes_;
  PerLane<LaneParts> lanes;
  const auto rows = lane_rows(file_, parts.lanes);
  for (const auto& section : file_.children_of_lanes(*parts.lanes)) {
    if (section.info >= rows.size() || rows[section.info].ln >= lanes_per_warp) continue;
    auto& lane = lanes[rows[section.info].ln];
    if (section.type == CUDBG_SHT_DEV_REGS) lane.registers = section;
    if (section.type == CUDBG_SHT_DEV_PRED) lane.predicates = section;
    if (section.type == CUDBG_SHT_LOCAL_MEM) lane.local = section;
    if (section.type == CUDBG_SHT_BT) lane.stack = section;
  }
  cached_lane_table_ = parts.lanes;
  return cached_lanes_ = lanes;
}

std::vector<PerLane<Address>> DumpSnapshot::lane_pcs(std::span<const Warp> warps) {
  std::vector<PerLane<Address>> all;
  for (const auto& warp : warps) {
    auto& pcs = all.emplace_back();
    pcs.fill(warp.pc);
    const auto* const parts = warp.valid == warp.active ? nullptr : parts_of(warp);
    if (parts == nullptr) continue;
    for (const auto& thread : lane_rows(file_, parts->lanes)) {
      if (warp.valid.has(LaneId{thread.ln})) pcs[thread.ln] = thread.virtualPC;
    }
  }
  return all;
}

std::vector<std::vector<Address>> DumpSnapshot::return_addresses(std::span<const std::pair<Warp, LaneId>> threads) {
  std::vector<std::vector<Address>> all;
  for (const auto& [warp, lane] : threads) {
    auto& addresses = all.emplace_back();
    const auto* const parts = parts_of(warp);
    if (parts == nullptr || !parts->in_a_call || !warp.valid.has(lane)) continue;
    const auto& stack = lanes_of(*parts)[number(lane)].stack;
    auto rows = stack_rows(file_, stack ? &*stack : nullptr);
    std::ranges::stable_sort(rows, {}, &CudbgBacktraceTableEntry::level);
    for (const auto& row : rows) addresses.push_back(row.virtualReturnAddress);
  }
  return all;
}

WarpRegisters DumpSnapshot::registers(const Warp& warp) {
  WarpRegisters values;
  const auto* const parts = parts_of(warp);
  if (parts == nullptr) return values;
  for (const auto lane : warp.valid.lanes()) {
    const auto& sections = lanes_of(*parts)[number(lane)];
    if (sections.registers) values.general[number(lane)] = file_.words(&*sections.registers);
    if (sections.predicates) values.predicates[number(lane)] = predicate_bits(file_.words(&*sections.predicates));
  }
  values.uniform = file_.words(file_.child(CUDBG_SHT_DEV_UREGS, *parts->table, parts->row));
  values.uniform_predicates = predicate_bits(file_.words(file_.child(CUDBG_SHT_DEV_UPRED, *parts->table, parts->row)));
  return values;
}

MemoryRead DumpSnapshot::read(const Warp& warp, LaneId lane, MemoryLocation location, std::size_t size) {
  const auto* const parts = parts_of(warp);
  if (location.space == MemorySpace::global) {
    auto found = read_global(location.address, size);
    const bool may_be_parameters = parts != nullptr && std::holds_alternative<Unreadable>(found);
    return may_be_parameters ? read_parameters_at(grid_parts_[parts->grid], location.address, size) : found;
  }
  if (parts == nullptr) return Unreadable{};
  const auto& grid = grid_parts_[parts->grid];
  switch (location.space) {
    case MemorySpace::shared: return read_shared(warp, location.address, size);
    case MemorySpace::local: {
      if (!warp.valid.has(lane)) return Unreadable{};
      const auto& local = lanes_of(*parts)[number(lane)].local;
      return local ? bytes_or_unreadable(file_.slice(*local, location.address - local->address, size)) : Unreadable{};
    }
    case MemorySpace::parameter:
      return grid.parameters != nullptr ? bytes_or_unreadable(file_.slice(*grid.parameters, location.address, size))
                                        : Unreadable{};
    case MemorySpace::constant: return read_constant(grid, location, size);
    case MemorySpace::global:
    case MemorySpace::generic: break;
  }
  if (!grid.windows) return Unreadable{};
  const auto cluster = cluster_of(warp);
  if (location.address - grid.windows->shared < window_size * (cluster ? volume(*cluster) : 1)) {
    return read_shared(warp, location.address - grid.windows->shared, size);
  }
  if (location.address - grid.windows->local < window_size) {
    return read(warp, lane, {MemorySpace::local, location.address - grid.windows->local}, size);
  }
  return read_global(location.address, size);
}

MemoryRead DumpSnapshot::read_global(Address address, std::size_t size) const {
  std::vector<std::uint8_t> bytes;
  do {
    const auto after = std::ranges::upper_bound(global_, address, {}, &Section::address);
    if (after == global_.begin() || address - after[-1].address >= after[-1].size) {
      return has_all_global_ ? MemoryRead(Unmapped{}) : Unreadable{};
    }
    const auto offset = address - after[-1].address;
    const auto piece = *file_.slice(after[-1], offset, std::min<std::uint64_t>(size, after[-1].size - offset));
    bytes.insert(bytes.end(), piece.begin(), piece.end());
    address += piece.size();
    size -= piece.size();
  } while (size > 0);
  return bytes;
}

// An offset with no rank in it is the block's own.
MemoryRead DumpSnapshot::read_shared(const Warp& warp, Address offset, std::size_t size) {
  const Warp* owner = &warp;
  const auto cluster = cluster_of(warp);
  if (cluster && offset >= window_size) {
    if (offset / window_size >= volume(*cluster)) return Unreadable{};
    const auto step = from_linear<BlockIndex>(offset / window_size, *cluster);
    const BlockIndex block{warp.block.x / cluster->x * cluster->x + step.x,
                           warp.block.y / cluster->y * cluster->y + step.y,
                           warp.block.z / cluster->z * cluster->z + step.z};
    const auto found = std::ranges::find_if(warps_, [&](const Warp& other) {
      return other.slot.device == warp.slot.device && other.grid == warp.grid && other.block == block;
    });
    if (found == warps_.end()) return Unreadable{};
    owner = &*found;
    offset %= window_size;
  }
  if (const auto limit = shared_size(*owner); limit && (offset >= *limit || size > *limit - offset)) return Unmapped{};
  const Section* const shared = parts_of(*owner)->shared;
  return shared != nullptr ? bytes_or_unreadable(file_.slice(*shared, offset, size)) : Unreadable{};
}

// A __grid_constant__ parameter has an address in global memory, where constant bank 0 lies.
MemoryRead DumpSnapshot::read_parameters_at(const GridParts& grid, Address address, std::size_t size) const {
  const auto banks = constant_bank_rows(file_, grid.constant_banks);
  const auto bank = std::ranges::find(banks, 0U, &CudbgConstBankTableEntry::bankId);
  if (bank == banks.end() || grid.parameters == nullptr) return Unreadable{};
  return bytes_or_unreadable(file_.slice(*grid.parameters, address - bank->addr - grid.parameter_offset, size));
}

MemoryRead DumpSnapshot::read_constant(const GridParts& grid, MemoryLocation location, std::size_t size) const {
  if (location.bank == 0 && grid.parameters != nullptr) {
    if (auto bytes = file_.slice(*grid.parameters, location.address - grid.parameter_offset, size)) return *bytes;
  }
  for (const auto& bank : constant_bank_rows(file_, grid.constant_banks)) {
    if (bank.bankId != location.bank || location.address >= bank.size || size > bank.size - location.address) continue;
    auto bytes = read_global(bank.addr + location.address, size);
    // On sm_90 these two words of bank 0 are the address of the parameters, which a light dump can tell too.
    constexpr Address parameters_pointer = 0x198;
    constexpr Address sm_90_parameters = 0x210;
    if (const auto skipped = location.address - parameters_pointer;
        std::holds_alternative<Unreadable>(bytes) && location.bank == 0 && grid.parameter_offset == sm_90_parameters &&
        skipped < 8 && size <= 8 - skipped) {
      const auto pointer = std::bit_cast<std::array<std::uint8_t, 8>>(bank.addr + grid.parameter_offset);
      return std::vector(pointer.begin() + skipped, pointer.begin() + skipped + size);
    }
    if (!std::holds_alternative<Unmapped>(bytes)) return bytes;
  }
  return Unreadable{};
}

std::optional<std::uint32_t> DumpSnapshot::shared_size(const Warp& warp) {
  const auto* const parts = parts_of(warp);
  if (parts == nullptr) return std::nullopt;
  return parts->shared_size || parts->shared == nullptr ? parts->shared_size : parts->shared->size;
}

std::optional<Extent> DumpSnapshot::cluster_of(const Warp& warp) {
  const auto* const parts = parts_of(warp);
  return parts != nullptr && parts->cluster ? parts->cluster : Snapshot::cluster_of(warp);
}

std::optional<GenericWindows> DumpSnapshot::windows(const Warp& warp) {
  const auto* const parts = parts_of(warp);
  return parts != nullptr ? grid_parts_[parts->grid].windows : std::nullopt;
}

// A dump doesn't say which device an allocation is on, and with unified addressing it needn't.
std::optional<std::vector<AddressRange>> DumpSnapshot::allocations(DeviceId /*device*/) {
  if (!has_all_global_) return std::nullopt;
  std::vector<AddressRange> ranges;
  ranges.reserve(global_.size());
  for (const auto& section : global_) ranges.push_back({section.address, section.size});
  return ranges;
}

bool DumpSnapshot::holds(Module& module, Address pc) {
  std::string bytes;
  if (!module.functions) {
    bytes = file_.bytes(*module.relocated, largest_cubin);
    module.functions.emplace();
    try {
      const sass::Cubin cubin(bytes);
      for (const auto& function : cubin.functions()) module.functions->push_back({function.address, function.size});
    } catch (const Error&) {
      return false;  // One damaged cubin needn't hide the others.
    }
  }
  if (std::ranges::none_of(*module.functions, [&](const auto& range) { return range.contains(pc); })) return false;
  if (module.relocated_bytes.empty()) {
    module.relocated_bytes = bytes.empty() ? file_.bytes(*module.relocated, largest_cubin) : std::move(bytes);
    if (module.original != nullptr) module.original_bytes = file_.bytes(*module.original, largest_cubin);
  }
  return true;
}

std::vector<std::string> DumpSnapshot::cubins() const {
  std::vector<std::string> cubins;
  cubins.reserve(modules_.size());
  // Sections may overlap, so the limit is on all of them together.
  std::uint64_t room = std::uint64_t{4} << 30;
  for (const auto& module : modules_) {
    room -= cubins.emplace_back(file_.bytes(*(module.original ? module.original : module.relocated), room)).size();
  }
  return cubins;
}

std::optional<CodeImage> DumpSnapshot::code_at(DeviceId device, Address pc) {
  for (auto& module : modules_) {
    if (module.device == device && holds(module, pc)) return CodeImage{module.relocated_bytes, module.original_bytes};
  }
  return std::nullopt;
}

}  // namespace warpsight::dump
