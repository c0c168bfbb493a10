#include "debugger/history/allocations.hpp"

#include <algorithm>
#include <ranges>

#include "debugger/history/allocation_entries.hpp"

namespace warpsight::history {
namespace {

const agent::Allocation* latest_entry(const HistoryFile& file, Address address, std::uint64_t time, bool from_driver) {
  for (const auto* const entry : file.allocations() | std::views::reverse) {
    if (entry->allocated <= time && holds(*entry, address) && is_from_driver(*entry) == from_driver) return entry;
  }
  return nullptr;
}

std::optional<Tensor> tensor_of(const HistoryFile& file, const agent::Tensor& tensor) {
  if (tensor.address == 0 || tensor.element_bytes == 0 || tensor.dimensions > agent::most_dimensions)
    return std::nullopt;
  return Tensor{std::string(file.text(tensor.name)),
                std::string(file.text(tensor.dtype)),
                tensor.element_bytes,
                tensor.address,
                {tensor.shape.begin(), tensor.shape.begin() + tensor.dimensions},
                {tensor.strides.begin(), tensor.strides.begin() + tensor.dimensions}};
}

}  // namespace

const agent::Allocation* driver_entry_at(const HistoryFile& file, Address address, std::uint64_t time) {
  return latest_entry(file, address, time, true);
}

const agent::Allocation* entry_at(const HistoryFile& file, Address address, std::uint64_t time) {
  const auto* const outer = driver_entry_at(file, address, time);
  const auto* const inner = latest_entry(file, address, time, false);
  // A block from before the driver's allocation belonged to an earlier one.
  return inner != nullptr && (outer == nullptr || inner->allocated > outer->allocated) ? inner : outer;
}

Allocation allocation_of(const History& history, const agent::Allocation& entry, Address address, bool is_freed) {
  Allocation allocation{entry.address, entry.bytes - entry.unused_bytes, history.stack(stack_id(entry.allocated_at))};
  if (is_freed) allocation.freed_at = history.stack(stack_id(entry.freed_at));
  const bool is_view = entry.view.address == address || (entry.whole.address == 0 && entry.view.address <= address);
  allocation.tensor = tensor_of(history.file(), is_view ? entry.view : entry.whole);
  return allocation;
}

std::optional<Allocation> allocation_at(const History& history, Address address, std::optional<std::uint64_t> time) {
  const auto* const entry = entry_at(history.file(), address, time.value_or(now));
  if (entry == nullptr) return std::nullopt;
  return allocation_of(history, *entry, address, was_freed_by(*entry, time.value_or(now)));
}

std::optional<Allocation> find_tensor(const History& history, std::string_view name) {
  const auto& file = history.file();
  for (const auto* const entry : file.allocations() | std::views::reverse) {
    for (const auto* const tensor : {&entry->whole, &entry->view}) {
      if (name.empty() || file.text(tensor->name) != name || was_freed_by(*entry, now)) continue;
      if (entry_at(file, tensor->address, now) == entry) return allocation_of(history, *entry, tensor->address, false);
    }
  }
  return std::nullopt;
}

}  // namespace warpsight::history
