#pragma once

// The same questions as in allocations.hpp, in terms of the library's own entries.

#include "debugger/history/history_file.hpp"

namespace warpsight::history {

constexpr std::uint64_t now = ~std::uint64_t{0};

inline bool holds(const agent::Allocation& entry, Address address) { return address - entry.address < entry.bytes; }
inline bool is_from_driver(const agent::Allocation& entry) { return entry.kind <= agent::AllocationKind::mapping; }
inline bool was_freed_by(const agent::Allocation& entry, std::uint64_t time) {
  return entry.kind != agent::AllocationKind::array && entry.freed != 0 && entry.freed <= time;
}

// The latest that held the address by that time. Null if there is none.
const agent::Allocation* driver_entry_at(const HistoryFile& file, Address address, std::uint64_t time);
// The same, but a framework's block comes first.
const agent::Allocation* entry_at(const HistoryFile& file, Address address, std::uint64_t time);

// `address` chooses among the tensors that share the allocation.
Allocation allocation_of(const History& history, const agent::Allocation& entry, Address address, bool is_freed);

}  // namespace warpsight::history
