#include "debugger/dataflow/warp_facts.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>
#include <set>

#include "base/error.hpp"
#include "debugger/binary/byte_reader.hpp"
#include "debugger/binary/cluster.hpp"

namespace warpsight::dataflow {
namespace {

constexpr std::uint32_t address_table_bank = 4;  // Filled by relocation, so the loaded cubin has it.
constexpr std::uint32_t first_with_clusters = 90;
constexpr std::uint32_t first_with_moved_constants = 100;
constexpr std::uint64_t shared_window_constant = 0x18;  // Before those moved. Later code reads SR_SWINHI.
constexpr std::size_t most_reads = 20'000;

template <class Tag>
std::uint32_t axis(Triple<Tag> triple, std::size_t which) {
  return std::array{triple.x, triple.y, triple.z}.at(which);
}

// Where the driver puts these in constant bank 0. The offsets are those that nvcc 13.2's code reads.
struct BankLayout {
  std::uint64_t threads = 0;
  std::uint64_t blocks = 0;
  std::uint64_t local_window = 0;
};

BankLayout bank_layout(std::uint32_t architecture) {
  return architecture >= first_with_moved_constants ? BankLayout{0x360, 0x370, 0x2f8} : BankLayout{0, 0xc, 0x20};
}

}  // namespace

bool overlap(MemoryLocation a, std::uint64_t a_bytes, MemoryLocation b, std::uint64_t b_bytes) {
  return a.space == b.space && a.address < b.address + b_bytes && b.address < a.address + a_bytes;
}

Grid launch_of(Snapshot& snapshot, const Grid& reported) {
  auto grid = reported;
  if (volume(grid.blocks) != 1) return grid;
  for (const auto& warp : snapshot.warps()) {
    if (warp.slot.device == grid.device && warp.grid == grid.id) grid.cover(warp.block);
  }
  return grid;
}

WarpFacts::WarpFacts(Snapshot& snapshot, const Warp& warp) : snapshot_(snapshot), warp_(warp) {
  if (const auto* const grid = snapshot.grid_of(warp)) grid_ = launch_of(snapshot, *grid);
  grid_.cluster = snapshot.cluster_of(warp);
  find_kernel();
  if (kernel_ == nullptr) return;
  layout_ = cubin_->layout(*kernel_);
  if (!grid_.cluster) grid_.cluster = compiled_cluster(*cubin_, *kernel_);
  if (!grid_.blocks_known || volume(grid_.blocks) == 1) read_grid_size();
}

// The kernel's own gridDim is right even for a cooperative launch, but a light dump leaves out the bank that holds it.
void WarpFacts::read_grid_size() {
  std::array<std::uint32_t, 3> size{};
  for (std::size_t at = 0; at < size.size(); ++at) {
    const MemoryLocation location{MemorySpace::constant, bank_layout(architecture()).blocks + 4 * at};
    size[at] = memory(warp_.active.first(), location, 4).value_or(0);
  }
  const Extent blocks{size[0], size[1], size[2]};
  if (!within(warp_.block, blocks)) return;
  grid_.blocks = blocks;
  grid_.blocks_known = true;
}

// A live process doesn't give the kernel's entry, but the kernel is at the bottom of any stack. After a wild call, only
// the callers are in known code.
void WarpFacts::find_kernel() {
  const auto look_at = [&](Address pc) {
    const auto image = cubin_ ? std::nullopt : snapshot_.code_at(warp_.slot.device, pc);
    try {
      if (image) cubin_.emplace(image->relocated);
    } catch (const Error&) {
      return;
    }
    if (const auto* const function = cubin_ ? cubin_->function_at(pc) : nullptr) kernel_ = function;
  };
  const auto is_found = [&] { return kernel_ != nullptr && kernel_->is_kernel; };
  look_at(grid_.entry.value_or(warp_.pc));
  if (!is_found() && !warp_.active.empty()) {
    const std::pair thread{warp_, warp_.active.first()};
    const auto stacks = snapshot_.return_addresses({&thread, 1});
    for (const auto address : stacks.at(0) | std::views::reverse) {
      if (!is_found() && address != 0) look_at(address - sass::instruction_size);
    }
  }
  if (is_found() || kernel_ == nullptr) return;
  const auto owner = std::ranges::find_if(cubin_->functions(), [&](const sass::Symbol& other) {
    return other.is_kernel && (other.section == kernel_->section || other.name() == grid_.kernel);
  });
  kernel_ = owner == cubin_->functions().end() ? nullptr : &*owner;
}

LaneMask WarpFacts::launched_lanes() const {
  const auto before = std::uint64_t{warp_.rank} * lanes_per_warp;
  const auto count = volume(grid_.threads) - std::min(before, volume(grid_.threads));
  return LaneMask(static_cast<std::uint32_t>(low_bits(count))) | warp_.valid;
}

Address WarpFacts::pc(LaneId lane) {
  if (!pcs_) pcs_ = snapshot_.lane_pcs({&warp_, 1}).at(0);
  return (*pcs_)[number(lane)];
}

const std::vector<Address>& WarpFacts::return_addresses(LaneId lane) {
  if (!stacks_) {
    std::vector<std::pair<Warp, LaneId>> called;
    for (const auto each : warp_.valid.lanes()) {
      if (kernel_ == nullptr || !kernel_->contains(pc(each))) called.emplace_back(warp_, each);
    }
    auto found = called.empty() ? std::vector<std::vector<Address>>() : snapshot_.return_addresses(called);
    stacks_.emplace();
    for (std::size_t at = 0; at < found.size(); ++at) (*stacks_)[number(called[at].second)] = std::move(found[at]);
  }
  return (*stacks_)[number(lane)];
}

std::optional<std::uint32_t> WarpFacts::value_of(LaneId lane, Variable variable) {
  if (!registers_) registers_ = snapshot_.registers(warp_);
  return value_in(*registers_, lane, variable);
}

std::optional<std::uint32_t> value_in(const WarpRegisters& registers, LaneId lane, Variable variable) {
  const auto word = [](const std::vector<std::uint32_t>& words, std::size_t at) {
    return at < words.size() ? std::optional(words[at]) : std::nullopt;
  };
  const auto bit = [](std::optional<std::uint32_t> bits, std::uint32_t at) {
    return bits && at < 7 ? std::optional(*bits >> at & 1) : std::nullopt;
  };
  if (variable < first_uniform) return word(registers.general[number(lane)], variable);
  if (variable < first_predicate) return word(registers.uniform, variable - first_uniform);
  if (variable < first_uniform_predicate) return bit(registers.predicates[number(lane)], variable - first_predicate);
  return bit(registers.uniform_predicates, variable - first_uniform_predicate);
}

std::optional<std::uint32_t> WarpFacts::special(LaneId lane, Special which) {
  const auto index = static_cast<std::size_t>(which);
  if (which <= Special::thread_z) return axis(thread_of(warp_, lane, grid_), index);
  if (which <= Special::block_z) return axis(warp_.block, index - static_cast<std::size_t>(Special::block_x));
  if (which == Special::lane) return number(lane);
  if (which == Special::shared_window_high)
    return windows() && windows()->shared ? std::optional(*windows()->shared >> 32) : std::nullopt;
  const auto cluster = grid_.cluster;
  if (!cluster || volume(*cluster) == 0) return std::nullopt;
  return linear(BlockIndex{warp_.block.x % cluster->x, warp_.block.y % cluster->y, warp_.block.z % cluster->z},
                *cluster);
}

// blockDim, gridDim and the windows, which a light dump has only in its tables.
std::optional<std::uint32_t> WarpFacts::launch_constant(std::uint64_t offset) {
  if (!cubin_) return std::nullopt;
  const auto [threads, blocks, local_window] = bank_layout(cubin_->architecture());
  if (offset - threads < 12) return axis(grid_.threads, (offset - threads) / 4);
  if (offset - blocks < 12 && grid_.blocks_known) return axis(grid_.blocks, (offset - blocks) / 4);
  if (offset - shared_window_constant < 8 && architecture() < first_with_moved_constants && windows() &&
      windows()->shared)
    return *windows()->shared >> (offset - shared_window_constant) * 8;
  if (offset - local_window < 8 && windows()) return windows()->local >> (offset - local_window) * 8;
  return std::nullopt;
}

Bits WarpFacts::constant(std::uint32_t bank, std::uint64_t offset) {
  const auto nothing = Bits::part(0, ~word_bits);
  if (offset % 4 != 0) return nothing;
  if (const auto word = bank == 0 ? launch_constant(offset) : std::nullopt) return Bits::exactly(*word);
  // The parameters may end within the word.
  for (std::size_t bytes = 4; bytes > 0 && bank == 0 && offset >= layout_.parameter_base.value_or(all_bits); --bytes) {
    const auto part = parameter(offset - *layout_.parameter_base, bytes);
    if (part) return Bits::part(*part, ~word_bits | low_bits(8 * bytes));
  }
  if (const auto* const table = cubin_ && bank == address_table_bank ? cubin_->section(".nv.constant4") : nullptr) {
    // The entries of the driver's own functions, and of what isn't loaded, are left as 0.
    const auto entry = sass::ByteReader(table->bytes, offset / 8 * 8).read<std::uint64_t>();
    if (entry > word_bits) return Bits::exactly(entry >> (offset % 8 * 8) & word_bits);
  }
  const auto word = memory(warp_.active.first(), {MemorySpace::constant, offset, bank}, 4);
  return word ? Bits::exactly(*word) : nothing;
}

std::optional<std::uint64_t> WarpFacts::parameter(std::uint64_t offset, std::size_t bytes) {
  return memory(warp_.active.first(), {MemorySpace::parameter, offset}, bytes);
}

const std::optional<KnownWindows>& WarpFacts::windows() {
  if (!windows_) windows_ = find_windows();
  return *windows_;
}

// Above sm_90 a live process gives no windows. The local one is in constant bank 0, but the shared one is only in a
// special register, which cuda-gdb can't read.
std::optional<KnownWindows> WarpFacts::find_windows() {
  if (const auto given = snapshot_.windows(warp_)) return KnownWindows{given->local, given->shared};
  if (!cubin_) return std::nullopt;
  const auto local =
      memory(warp_.active.first(), {MemorySpace::constant, bank_layout(cubin_->architecture()).local_window}, 8);
  if (!local || *local <= word_bits) return std::nullopt;
  return KnownWindows{*local, probe_for_shared_window(*local)};
}

// The window starts at a multiple of 4 GiB that can be read as generic memory but not as global memory. A pointer into
// it has its upper half in some register, and the driver puts the two windows in one part of the address space.
std::optional<Address> WarpFacts::probe_for_shared_window(Address local_window) {
  constexpr std::uint32_t furthest = 1 << 12;  // 16 TiB.
  constexpr std::size_t most_candidates = 64;
  const auto near = static_cast<std::uint32_t>(local_window >> 32);
  std::set<std::uint32_t> candidates{near - 1, near, near + 1};
  for (const auto lane : warp_.valid.lanes()) {
    for (Variable variable = 0; variable < first_predicate && candidates.size() < most_candidates; ++variable) {
      const auto word = value_of(lane, variable);
      if (word && *word - near + furthest < 2 * furthest) candidates.insert(*word);
    }
  }
  const auto can_read = [&](MemorySpace space, Address address) {
    return std::holds_alternative<std::vector<std::uint8_t>>(
        snapshot_.read(warp_, warp_.active.first(), {space, address}, 1));
  };
  for (const auto high : candidates) {
    const auto start = Address{high} << 32;
    if (start != local_window && can_read(MemorySpace::generic, start) && !can_read(MemorySpace::global, start))
      return start;
  }
  return std::nullopt;
}

MemoryLocation WarpFacts::resolve(MemorySpace space, Address address) {
  if (space != MemorySpace::generic || !windows()) return {space, address};
  const auto [local, shared] = *windows();
  if (address - local < window_size) return {MemorySpace::local, address - local};
  if (!shared) return {MemorySpace::global, address};
  const bool has_ranks = cubin_ && cubin_->architecture() >= first_with_clusters && (*shared & word_bits) == 0;
  if (address - *shared < (has_ranks ? word_bits + 1 : window_size)) return {MemorySpace::shared, address - *shared};
  return {MemorySpace::global, address};
}

std::optional<std::uint64_t> WarpFacts::memory(LaneId lane, MemoryLocation location, std::size_t bytes) {
  if (!warp_.valid.has(lane) && location.space == MemorySpace::local) return std::nullopt;
  if (warp_.valid.empty() || location.space == MemorySpace::generic) return std::nullopt;
  if (!warp_.valid.has(lane)) lane = warp_.valid.first();
  const auto owner = location.space == MemorySpace::local ? number(lane) : location.bank;
  // Neighbouring bytes are usually wanted next, so a larger piece is tried first. It may run past the readable memory.
  for (const std::size_t size : {std::size_t{256}, bytes}) {
    const auto start = size == bytes ? location.address : location.address / size * size;
    if (location.address - start + bytes > size) continue;
    const std::tuple key{location.space, owner, start, size};
    if (!reads_.contains(key) && reads_.size() >= most_reads) return std::nullopt;
    if (!reads_.contains(key)) {
      auto found = snapshot_.read(warp_, lane, {location.space, start, location.bank}, size);
      auto* const content = std::get_if<std::vector<std::uint8_t>>(&found);
      reads_[key] = content != nullptr ? std::move(*content) : std::vector<std::uint8_t>();
    }
    const auto& piece = reads_[key];
    if (piece.size() != size) continue;
    std::uint64_t value = 0;
    std::memcpy(&value, &piece[location.address - start], std::min(bytes, sizeof value));
    return value;
  }
  return std::nullopt;
}

}  // namespace warpsight::dataflow
