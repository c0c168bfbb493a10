#include "debugger/dataflow/warp_facts.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "debugger/binary/byte_reader.hpp"
#include "debugger/binary/cluster.hpp"

namespace warpsight::dataflow {
namespace {

constexpr std::uint32_t address_table_bank = 4;  // Filled by relocation, so the loaded cubin has it.
constexpr std::uint32_t first_with_clusters = 90;
constexpr std::uint32_t first_with_moved_constants = 100;
constexpr std::size_t most_reads = 20'000;

template <class Tag>
std::uint32_t axis(Triple<Tag> triple, std::size_t which) {
  return std::array{triple.x, triple.y, triple.z}.at(which);
}

}  // namespace

WarpFacts::WarpFacts(Snapshot& snapshot, const Warp& warp) : snapshot_(snapshot), warp_(warp) {
  if (const auto* const grid = snapshot.grid_of(warp)) grid_ = *grid;
  grid_.cluster = snapshot.cluster_of(warp);
  auto entry = grid_.entry.value_or(warp.pc);
  auto image = snapshot.code_at(warp.slot.device, entry);
  // After a wild call, only the caller is in known code.
  if (!image && !grid_.entry && !warp.active.empty()) {
    const std::pair thread{warp, warp.active.first()};
    const auto callers = snapshot.return_addresses({&thread, 1}).at(0);
    if (callers.empty()) return;
    entry = callers.back() - sass::instruction_size;
    image = snapshot.code_at(warp.slot.device, entry);
  }
  if (!image) return;
  try {
    cubin_.emplace(image->relocated);
  } catch (const Error&) {
    return;
  }
  kernel_ = cubin_->function_at(entry);
  // A live process doesn't give the entry, but the kernel is at the bottom of any stack.
  if (kernel_ != nullptr && !kernel_->is_kernel && !warp.active.empty()) {
    const std::pair thread{warp, warp.active.first()};
    const auto stacks = snapshot.return_addresses({&thread, 1});
    for (const auto address : stacks.at(0)) {
      const auto* const caller = cubin_->function_at(address - sass::instruction_size);
      if (caller != nullptr && caller->is_kernel) kernel_ = caller;
    }
  }
  if (kernel_ != nullptr && !kernel_->is_kernel) {
    const auto owner = std::ranges::find_if(cubin_->functions(), [&](const sass::Symbol& other) {
      return other.is_kernel && (other.section == kernel_->section || other.name() == grid_.kernel);
    });
    kernel_ = owner == cubin_->functions().end() ? nullptr : &*owner;
  }
  if (kernel_ != nullptr) layout_ = cubin_->layout(*kernel_);
  if (kernel_ != nullptr && !grid_.cluster) grid_.cluster = compiled_cluster(*cubin_, *kernel_);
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
  const auto word = [](const std::vector<std::uint32_t>& words, std::size_t at) {
    return at < words.size() ? std::optional(words[at]) : std::nullopt;
  };
  const auto bit = [](std::optional<std::uint32_t> bits, std::uint32_t at) {
    return bits && at < 7 ? std::optional(*bits >> at & 1) : std::nullopt;
  };
  if (variable < first_uniform) return word(registers_->general[number(lane)], variable);
  if (variable < first_predicate) return word(registers_->uniform, variable - first_uniform);
  if (variable < first_uniform_predicate) return bit(registers_->predicates[number(lane)], variable - first_predicate);
  return bit(registers_->uniform_predicates, variable - first_uniform_predicate);
}

std::optional<std::uint32_t> WarpFacts::special(LaneId lane, Special which) {
  const auto index = static_cast<std::size_t>(which);
  if (which <= Special::thread_z) return axis(thread_of(warp_, lane, grid_), index);
  if (which <= Special::block_z) return axis(warp_.block, index - static_cast<std::size_t>(Special::block_x));
  if (which == Special::lane) return number(lane);
  if (which == Special::shared_window_high) return windows() ? std::optional(windows()->shared >> 32) : std::nullopt;
  const auto cluster = grid_.cluster;
  if (!cluster || volume(*cluster) == 0) return std::nullopt;
  return linear(BlockIndex{warp_.block.x % cluster->x, warp_.block.y % cluster->y, warp_.block.z % cluster->z},
                *cluster);
}

// blockDim, gridDim and the local window, which a light dump has only in its tables.
std::optional<std::uint32_t> WarpFacts::launch_constant(std::uint64_t offset) {
  if (!cubin_) return std::nullopt;
  const bool moved = cubin_->architecture() >= first_with_moved_constants;
  const std::uint64_t threads = moved ? 0x360 : 0;
  const std::uint64_t blocks = moved ? 0x370 : 0xc;
  const std::uint64_t local_window = 0x20;
  if (offset - threads < 12) return axis(grid_.threads, (offset - threads) / 4);
  if (offset - blocks < 12 && grid_.blocks_known) return axis(grid_.blocks, (offset - blocks) / 4);
  if (!moved && offset - local_window < 8 && windows()) return windows()->local >> (offset - local_window) * 8;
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

const std::optional<GenericWindows>& WarpFacts::windows() {
  if (!windows_) windows_ = snapshot_.windows(warp_);
  return *windows_;
}

MemoryLocation WarpFacts::resolve(MemorySpace space, Address address) {
  if (space != MemorySpace::generic || !windows()) return {space, address};
  const auto [shared, local] = *windows();
  const bool has_ranks = cubin_ && cubin_->architecture() >= first_with_clusters && (shared & word_bits) == 0;
  if (address - local < window_size) return {MemorySpace::local, address - local};
  if (address - shared < (has_ranks ? word_bits + 1 : window_size)) return {MemorySpace::shared, address - shared};
  return {MemorySpace::global, address};
}

std::optional<std::uint64_t> WarpFacts::memory(LaneId lane, MemoryLocation location, std::size_t bytes) {
  if (!warp_.valid.has(lane) && location.space == MemorySpace::local) return std::nullopt;
  if (warp_.valid.empty() || location.space == MemorySpace::generic) return std::nullopt;
  if (!warp_.valid.has(lane)) lane = warp_.valid.first();
  const auto owner = location.space == MemorySpace::local ? number(lane) : location.bank;
  // Neighbours are wanted next, by this lane or another. A piece may run past the end of what can be read.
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
