#include "debugger/diagnosis/faults/address_check.hpp"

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
constexpr Address nearby = 1 << 30;
constexpr std::size_t most_probes = 4096;
constexpr dataflow::Variable stack_pointer = 1;

AddressCheck bad_for(Violation violation) { return {Validity::invalid, violation}; }

}  // namespace

MemorySpace AddressChecker::space_of(Bits address) {
  if (access_.space != MemorySpace::generic) return access_.space;
  if (address.most() < null_zone || address.least() >= widest_address) return MemorySpace::global;
  if (!address.has(~dataflow::word_bits)) return MemorySpace::generic;
  const auto least = warp_.resolve(access_.space, address.least()).space;
  if (least != warp_.resolve(access_.space, address.most()).space) return MemorySpace::generic;
  // A negative index takes a pointer to shared memory out of its window.
  const auto shared = warp_.windows() ? warp_.windows()->shared : std::nullopt;
  if (shared && *shared - address.least() - 1 < nearby && intended_space() == MemorySpace::shared)
    return MemorySpace::shared;
  return strayed_into(least) ? MemorySpace::global : least;
}

// The hardware takes any generic address in a window for shared or local memory. To the programmer, a global pointer
// that an index has carried there is still a global pointer.
bool AddressChecker::strayed_into(MemorySpace window) {
  if (window != MemorySpace::shared && window != MemorySpace::local) return false;
  return (window == MemorySpace::shared && warp_.snapshot().shared_size(warp_.warp()) == 0U) ||
         !may_point_into_(window);
}

MemorySpace AddressChecker::intended_space() const {
  return !may_point_into_(MemorySpace::global) && may_point_into_(MemorySpace::shared) ? MemorySpace::shared
                                                                                       : MemorySpace::global;
}

AddressCheck AddressChecker::examine(LaneId lane, Bits address) {
  const auto space = space_of(address);
  const auto offset = warp_.resolve(access_.space, address.value).address;
  const auto low = access_.alignment - 1;
  AddressCheck check;
  if (exception_.subject == Subject::alignment) {
    check = (address.value & low) != 0 ? bad_for(Violation::misaligned)
                                       : AddressCheck{address.has(low) ? Validity::valid : Validity::unknown};
  } else if (space == MemorySpace::global) {
    check = examine_global(address);
  } else if (space == MemorySpace::shared && warp_.resolve(access_.space, address.value).space == MemorySpace::global) {
    check = bad_for(Violation::outside_shared);
  } else if (space != MemorySpace::generic && is_page_fault(exception_.code)) {
    check.validity = Validity::valid;
  } else if (space == MemorySpace::shared && address.is_exact()) {
    check = examine_shared(lane, offset);
  } else if (space == MemorySpace::local && address.is_exact()) {
    check = examine_local(lane, offset);
  } else if (space == MemorySpace::constant && address.least() >= bank_size) {
    check = bad_for(Violation::outside_bank);
  }
  check.space = space;
  return check;
}

Validity AddressChecker::probe(Address address) {
  const auto page = address / smallest_page;
  if (!pages_.contains(page) && pages_.size() < most_probes) {
    const auto found =
        warp_.snapshot().read(warp_.warp(), warp_.warp().active.first(), {MemorySpace::global, address}, 1);
    pages_[page] = std::holds_alternative<Unmapped>(found)     ? Validity::invalid
                   : std::holds_alternative<Unreadable>(found) ? Validity::unknown
                                                               : Validity::valid;
  }
  return pages_.contains(page) ? pages_[page] : Validity::unknown;
}

AddressCheck AddressChecker::examine_global(Bits address) {
  if (address.most() < null_zone) return bad_for(Violation::null);
  if (address.least() >= widest_address) return bad_for(Violation::beyond_address_space);
  if (address.is_exact()) {
    const auto space = warp_.resolve(MemorySpace::generic, address.value).space;
    // A generic access to a window can't be the cause of a page fault.
    const bool is_excused = access_.space == MemorySpace::generic && is_page_fault(exception_.code);
    if (space == MemorySpace::shared || space == MemorySpace::local)
      return is_excused ? AddressCheck{Validity::valid} : bad_for(Violation::in_a_window);
    const auto validity = probe(address.value);
    if (validity == Validity::invalid) return trusts_map_ ? bad_for(Violation::unmapped) : AddressCheck{};
    return {validity};
  }
  return trusts_map_ && !may_be_mapped(address.least(), address.most()) ? bad_for(Violation::unmapped) : AddressCheck{};
}

bool AddressChecker::may_be_mapped(Address least, Address most) {
  if (!allocations_) allocations_ = warp_.snapshot().allocations(warp_.warp().slot.device);
  return !*allocations_ || std::ranges::any_of(**allocations_, [&](const AddressRange& range) {
    return range.start <= most && least < range.start + range.size;
  });
}

bool AddressChecker::is_among_allocations(Address address) {
  return may_be_mapped(address - std::min(address, nearby), address + nearby);
}

AddressCheck AddressChecker::examine_shared(LaneId lane, Address address) {
  const auto& cluster = warp_.grid().cluster;
  const auto rank = address / window_size;
  const auto end = address % window_size + access_.bytes.value_or(1);
  const bool is_clustered = cluster && volume(*cluster) > 1;
  if (rank >= (is_clustered ? volume(*cluster) : largest_cluster))
    return bad_for(is_clustered && rank < largest_cluster ? Violation::outside_cluster : Violation::outside_shared);
  const auto limit = warp_.snapshot().shared_size(warp_.warp());
  if (end > limit.value_or(most_shared_bytes)) return bad_for(Violation::outside_shared);
  // Another block may have exited.
  if (rank != warp_.special(lane, dataflow::Special::cluster_rank).value_or(0)) {
    return {exception_.kind == ReportKind::cluster_block_not_present || !is_clustered ? Validity::unknown
                                                                                      : Validity::valid};
  }
  if (limit) return {Validity::valid};
  const auto found =
      warp_.snapshot().read(warp_.warp(), warp_.warp().active.first(), {MemorySpace::shared, end - 1}, 1);
  if (std::holds_alternative<Unmapped>(found)) return bad_for(Violation::outside_shared);
  return {std::holds_alternative<Unreadable>(found) ? Validity::unknown : Validity::valid};
}

// The stack grows down from just below the top of the window.
AddressCheck AddressChecker::examine_local(LaneId lane, Address address) {
  constexpr Address largest_frame = 512 << 10;
  if (address + access_.bytes.value_or(1) > window_size) return bad_for(Violation::outside_local);
  if (address < window_size - largest_frame) return bad_for(Violation::outside_local);
  if (warp_.memory(lane, {MemorySpace::local, address}, 1)) return {Validity::valid};
  const auto top = warp_.value_of(lane, stack_pointer);
  return top && address < *top && access_.base.index != stack_pointer &&
                 warp_.memory(lane, {MemorySpace::local, *top}, 1)
             ? bad_for(Violation::below_stack)
             : AddressCheck{};
}

std::string AddressChecker::reason(Violation violation) {
  const auto shared =
      violation == Violation::outside_shared ? warp_.snapshot().shared_size(warp_.warp()) : std::nullopt;
  switch (violation) {
    case Violation::misaligned: return fmt::format("the address is no multiple of {}.", access_.alignment);
    case Violation::null: return "nothing is ever mapped so close to 0.";
    case Violation::beyond_address_space: return "the address is beyond the GPU's address space.";
    case Violation::unmapped: return "nothing is mapped at that address.";
    case Violation::in_a_window:
      return "the address has left global memory, for a range that the GPU keeps for other uses.";
    case Violation::outside_shared:
      return shared ? fmt::format("the block's shared memory ends at {:#x} ({}).", *shared, byte_size(*shared))
                    : "the address is outside the block's shared memory.";
    case Violation::outside_cluster:
      return fmt::format("the address is for a block beyond the cluster's {}.", volume(*warp_.grid().cluster));
    case Violation::outside_local: return "the address is outside the thread's local memory.";
    case Violation::below_stack: return "the address is below the thread's stack.";
    case Violation::outside_bank: return "a constant bank holds 64 KiB at most.";
    case Violation::none: break;
  }
  return {};
}

}  // namespace warpsight::faults
