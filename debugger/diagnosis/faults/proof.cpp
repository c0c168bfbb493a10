#include "debugger/diagnosis/faults/proof.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace warpsight::faults {
namespace {

using dataflow::Bits;
using dataflow::window_size;

constexpr Address null_zone = 64 << 10;
constexpr Address widest_address = Address{1} << 57;
constexpr Address smallest_page = 4 << 10;
constexpr std::uint64_t bank_size = 64 << 10;
constexpr std::uint64_t most_shared_bytes = 256 << 10;
constexpr std::uint64_t largest_cluster = 16;
constexpr std::size_t most_probes = 4096;
constexpr dataflow::Variable stack_pointer = 1;

Proof bad_for(Flaw flaw) { return {Standing::bad, flaw}; }

}  // namespace

MemorySpace Prover::space_of(Bits address) {
  if (access_.space != MemorySpace::generic) return access_.space;
  if (address.most() < null_zone || address.least() >= widest_address) return MemorySpace::global;
  if (!address.has(~dataflow::word_bits)) return MemorySpace::generic;
  const auto least = warp_.resolve(access_.space, address.least()).space;
  return least == warp_.resolve(access_.space, address.most()).space ? least : MemorySpace::generic;
}

Proof Prover::examine(LaneId lane, Bits address) {
  const auto space = space_of(address);
  const auto offset = warp_.resolve(access_.space, address.value).address;
  const auto low = access_.alignment - 1;
  Proof proof;
  if (exception_.subject == Subject::alignment) {
    proof = (address.value & low) != 0 ? bad_for(Flaw::misaligned)
                                       : Proof{address.has(low) ? Standing::innocent : Standing::open};
  } else if (space == MemorySpace::global) {
    proof = examine_global(address);
  } else if (space != MemorySpace::generic && is_page_fault(exception_.code)) {
    proof.standing = Standing::innocent;
  } else if (space == MemorySpace::shared && address.is_exact()) {
    proof = examine_shared(lane, offset);
  } else if (space == MemorySpace::local && address.is_exact()) {
    proof = examine_local(lane, offset);
  } else if (space == MemorySpace::constant && address.least() >= bank_size) {
    proof = bad_for(Flaw::outside_bank);
  }
  proof.space = space;
  return proof;
}

Standing Prover::probe(Address address) {
  const auto page = address / smallest_page;
  if (!pages_.contains(page) && pages_.size() < most_probes) {
    const auto found =
        warp_.snapshot().read(warp_.warp(), warp_.warp().active.first(), {MemorySpace::global, address}, 1);
    pages_[page] = std::holds_alternative<Unmapped>(found)     ? Standing::bad
                   : std::holds_alternative<Unreadable>(found) ? Standing::open
                                                               : Standing::innocent;
  }
  return pages_.contains(page) ? pages_[page] : Standing::open;
}

Proof Prover::examine_global(Bits address) {
  if (address.most() < null_zone) return bad_for(Flaw::null);
  if (address.least() >= widest_address) return bad_for(Flaw::beyond_address_space);
  if (address.is_exact()) {
    const auto space = warp_.resolve(MemorySpace::generic, address.value).space;
    if (space == MemorySpace::shared || space == MemorySpace::local) return bad_for(Flaw::in_a_window);
    const auto standing = probe(address.value);
    if (standing == Standing::bad) return trusts_map_ ? bad_for(Flaw::unmapped) : Proof{};
    return {standing};
  }
  if (!allocations_) allocations_ = warp_.snapshot().allocations(warp_.warp().slot.device);
  const auto may_hold = [&](const AddressRange& range) {
    return range.start <= address.most() && address.least() < range.start + range.size;
  };
  return trusts_map_ && *allocations_ && std::ranges::none_of(**allocations_, may_hold) ? bad_for(Flaw::unmapped)
                                                                                        : Proof{};
}

Proof Prover::examine_shared(LaneId lane, Address address) {
  const auto& cluster = warp_.grid().cluster;
  const auto rank = address / window_size;
  const auto end = address % window_size + access_.bytes.value_or(1);
  const bool is_clustered = cluster && volume(*cluster) > 1;
  if (rank >= (is_clustered ? volume(*cluster) : largest_cluster))
    return bad_for(is_clustered && rank < largest_cluster ? Flaw::outside_cluster : Flaw::outside_shared);
  const auto limit = warp_.snapshot().shared_size(warp_.warp());
  if (end > limit.value_or(most_shared_bytes)) return bad_for(Flaw::outside_shared);
  // Another block may have exited.
  if (rank != warp_.special(lane, dataflow::Special::cluster_rank).value_or(0)) {
    return {exception_.kind == ReportKind::cluster_block_not_present || !is_clustered ? Standing::open
                                                                                      : Standing::innocent};
  }
  if (limit) return {Standing::innocent};
  const auto found =
      warp_.snapshot().read(warp_.warp(), warp_.warp().active.first(), {MemorySpace::shared, end - 1}, 1);
  if (std::holds_alternative<Unmapped>(found)) return bad_for(Flaw::outside_shared);
  return {std::holds_alternative<Unreadable>(found) ? Standing::open : Standing::innocent};
}

// The stack grows down from just below the top of the window.
Proof Prover::examine_local(LaneId lane, Address address) {
  constexpr Address largest_frame = 512 << 10;
  if (address + access_.bytes.value_or(1) > window_size) return bad_for(Flaw::outside_local);
  if (address < window_size - largest_frame) return bad_for(Flaw::outside_local);
  if (warp_.memory(lane, {MemorySpace::local, address}, 1)) return {Standing::innocent};
  const auto top = warp_.value_of(lane, stack_pointer);
  return top && address < *top && access_.base.index != stack_pointer &&
                 warp_.memory(lane, {MemorySpace::local, *top}, 1)
             ? bad_for(Flaw::below_stack)
             : Proof{};
}

std::string Prover::reason(Flaw flaw) {
  const auto shared = flaw == Flaw::outside_shared ? warp_.snapshot().shared_size(warp_.warp()) : std::nullopt;
  switch (flaw) {
    case Flaw::misaligned: return fmt::format("the address is no multiple of {}.", access_.alignment);
    case Flaw::null: return "nothing is ever mapped so close to 0.";
    case Flaw::beyond_address_space: return "the address is beyond the GPU's address space.";
    case Flaw::unmapped: return "nothing is mapped at that address.";
    case Flaw::in_a_window:
      return "the address is among those kept for shared and local memory, which this instruction can't reach.";
    case Flaw::outside_shared:
      return shared ? fmt::format("the block's shared memory ends at {:#x} ({}).", *shared, byte_size(*shared))
                    : "the address is outside the block's shared memory.";
    case Flaw::outside_cluster:
      return fmt::format("the address is for a block beyond the cluster's {}.", volume(*warp_.grid().cluster));
    case Flaw::outside_local: return "the address is outside the thread's local memory.";
    case Flaw::below_stack: return "the address is below the thread's stack.";
    case Flaw::outside_bank: return "a constant bank holds 64 KiB at most.";
    case Flaw::none: break;
  }
  return {};
}

}  // namespace warpsight::faults
