#include "agent/allocations.hpp"

#include "agent/graphs.hpp"
#include "agent/hash_map.hpp"
#include "agent/store.hpp"

namespace warpsight::agent {
namespace {

// The entry for this address, or else an empty one, or else the one that was freed longest ago.
Allocation* entry_for(AllocationKind kind, std::uint64_t address) {
  constexpr std::size_t places = 32;
  auto& table = history().allocations;
  const auto first = mix(static_cast<std::uint64_t>(kind), address) >> 32;
  Allocation* oldest = nullptr;
  for (std::size_t step = 0; step < places; ++step) {
    auto& entry = table[(first + step) % table.size()];
    if (entry.address == 0 || (entry.address == address && entry.kind == kind)) return &entry;
    if (entry.freed != 0 && (oldest == nullptr || entry.freed < oldest->freed)) oldest = &entry;
  }
  return oldest;
}

}  // namespace

Allocation* record_allocation(AllocationKind kind, std::uint64_t address, std::uint64_t bytes, Stacks stacks) {
  if (address == 0) return nullptr;
  auto* const entry = entry_for(kind, address);
  if (entry == nullptr) {
    ++history().header.lost_allocations;
    return nullptr;
  }
  const auto time = next_time();
  if (entry->address != 0) {
    if (entry->freed == 0) entry->freed = time;  // It went with its context.
    append(history().former_allocations, *entry);
  }
  *entry = {.address = address,
            .bytes = bytes,
            .allocated = time,
            .allocated_at = stacks,
            .kind = kind,
            .is_from_capture = is_any_capture_open(),
            .freed_on = no_stream};
  return entry;
}

Allocation* find_allocation(AllocationKind kind, std::uint64_t address) {
  auto* const entry = entry_for(kind, address);
  return address != 0 && entry != nullptr && entry->address == address && entry->kind == kind ? entry : nullptr;
}

std::uint64_t record_free(AllocationKind kind, std::uint64_t address, Stacks stacks, std::uint32_t stream) {
  auto* const entry = find_allocation(kind, address);
  if (entry == nullptr || entry->freed != 0) return 0;
  entry->freed_at = stacks;
  entry->freed_on = stream;
  publish(entry->freed, next_time());
  return entry->bytes;
}

}  // namespace warpsight::agent
