#include "debugger/history/launch_memory.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "debugger/history/stream_order.hpp"
#include "debugger/history/tensor_places.hpp"

namespace warpsight::history {

LaunchMemory::LaunchMemory(const History& history, const std::vector<LaunchMatch>& matches, std::string_view parameters,
                           Sources& sources)
    : history_(history),
      matches_(matches),
      words_(words_of(parameters.empty() && matches.size() == 1 ? history.file().parameters_of(*matches[0].kernel)
                                                                : parameters)),
      sources_(sources) {}

const agent::Allocation* LaunchMemory::entry_for(Address address) const {
  // A framework's blocks change hands too often to be named without the time of the launch.
  if (matches_.empty()) return segment_for(address);
  const auto* const entry = entry_at(history_.file(), address, matches_.front().time);
  return entry == entry_at(history_.file(), address, matches_.back().time) ? entry : nullptr;
}

const agent::Allocation* LaunchMemory::segment_for(Address address) const {
  return driver_entry_at(history_.file(), address, matches_.empty() ? now : matches_.back().time);
}

bool LaunchMemory::was_unmapped(Address address) const {
  const auto* const segment = segment_for(address);
  if (segment == nullptr || segment->freed == 0) return false;
  if (matches_.empty() || segment->freed < matches_.front().queued->time) return true;
  // cuMemFree waits for the kernels before it, but cuMemUnmap doesn't, nor cuMemFreeAsync for another stream's.
  if (segment->kind == agent::AllocationKind::mapping) return true;
  if (segment->freed_on == agent::no_stream || matches_.size() != 1) return false;
  const auto awaited = with_predecessors(history_.file(), {{segment->freed_on, segment->freed}});
  return std::ranges::count(awaited, matches_[0].queued) == 0;
}

Allocation LaunchMemory::value_of(const agent::Allocation& entry, Address address, bool is_freed) const {
  auto allocation = allocation_of(history_, entry, address, is_freed);
  if (entry.kind == agent::AllocationKind::array && allocation.tensor && allocation.tensor->address == entry.address) {
    allocation.allocated_at = where_array_was_made(entry);
  }
  return allocation;
}

std::optional<Tensor> LaunchMemory::tensor_at(Address address) const {
  const auto* const entry = entry_for(address);
  return entry != nullptr ? value_of(*entry, address).tensor : std::nullopt;
}

// CuPy's pool can't be watched. But where it went to the driver on a line that sets this variable, that is the place.
HostStack LaunchMemory::where_array_was_made(const agent::Allocation& entry) const {
  const auto name = history_.file().text(entry.whole.name);
  const auto* const segment = driver_entry_at(history_.file(), entry.address, entry.allocated);
  if (segment == nullptr || segment->address != entry.address || name.empty()) return {};
  auto stack = history_.stack(stack_id(segment->allocated_at));
  const auto* const own = user_frame(stack);
  const auto line = own != nullptr ? sources_.line(own->file, *own->line).value_or("") : "";
  return trim(std::string_view(line).substr(0, line.find('='))) == name ? stack : HostStack{};
}

std::vector<Address> words_of(std::string_view parameters) {
  std::vector<Address> words(parameters.size() / sizeof(Address));
  if (!words.empty()) std::memcpy(words.data(), parameters.data(), words.size() * sizeof(Address));
  return words;
}

std::string site_suffix(const HostStack& stack) {
  const auto site = describe_site(stack);
  return site.empty() ? "" : " " + site;
}

std::string as_subject(const Allocation& allocation) {
  if (allocation.tensor && !allocation.tensor->name.empty()) return allocation.tensor->name;
  return allocation.tensor ? "The tensor" : "The allocation";
}

}  // namespace warpsight::history
