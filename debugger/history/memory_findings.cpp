#include "debugger/history/memory_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "debugger/history/freed_memory.hpp"
#include "debugger/history/tensor_places.hpp"

namespace warpsight::history {
namespace {

// That of the lowest guilty thread, if it is in global memory.
std::optional<Address> bad_address(const Report& report) {
  const auto space = report.access ? report.access->space.value_or(MemorySpace::global) : MemorySpace::global;
  const bool is_global = space == MemorySpace::global || space == MemorySpace::generic;
  return is_global && report.culprit && !report.culprit->threads.empty() ? report.culprit->threads[0].address
                                                                         : std::nullopt;
}

std::optional<Address> polled_address(const Hang& hang) {
  const auto polling = std::ranges::find_if(
      hang.groups, [](const WaitGroup& group) { return group.polled && group.polled->space == MemorySpace::global; });
  return polling != hang.groups.end() ? std::optional(polling->polled->address) : std::nullopt;
}

bool is_cut_into_blocks(const HistoryFile& file, const agent::Allocation& segment) {
  return is_from_driver(segment) && std::ranges::any_of(file.allocations(), [&](const agent::Allocation* entry) {
           return entry->kind == agent::AllocationKind::block && entry->allocated > segment.allocated &&
                  holds(segment, entry->address);
         });
}

// compute-sanitizer stops an access just past a tensor, where a block that was freed long ago may have been.
std::optional<Address> nearest_in_use(const LaunchMemory& memory, Address address) {
  constexpr Address smallest_block = 512;
  if (memory.matches().empty() || memory.was_unmapped(address)) return address;
  for (Address back = 0; back <= 8 * smallest_block; back += smallest_block) {
    const auto* const entry = memory.entry_for(address - back);
    if (entry == nullptr) break;
    if (!was_freed_by(*entry, memory.matches()[0].time) && !is_cut_into_blocks(memory.history().file(), *entry))
      return address - back;
  }
  return std::nullopt;
}

// The address of an illegal access may be lost, or may have been mapped again since.
std::optional<Address> unmapped_parameter(const LaunchMemory& memory) {
  const auto found = std::ranges::find_if(memory.words(), [&](Address word) {
    const auto* const entry = memory.entry_for(word);
    return entry != nullptr && entry->address == word && memory.was_unmapped(word);
  });
  return found != memory.words().end() && !memory.matches().empty() ? std::optional(*found) : std::nullopt;
}

// An address in the memory that the access was meant for.
std::optional<Address> intended_base(const Report& report, const LaunchMemory& memory) {
  if (report.tensor_copy && report.tensor_copy->map) return report.tensor_copy->map->base;
  if (report.hang) return polled_address(*report.hang);
  if (report.address_parts && memory.entry_for(report.address_parts->base) != nullptr)
    return report.address_parts->base;
  if (const auto address = bad_address(report)) return nearest_in_use(memory, *address);
  return report.kind == ReportKind::illegal_address ? unmapped_parameter(memory) : std::nullopt;
}

bool mentions_parameter(const Report& report, std::size_t ordinal) {
  const auto words = fmt::format("arameter {}", ordinal);
  const auto mentions = [&](const std::string& text) {
    for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) {
      if (std::isdigit(static_cast<unsigned char>(text[at + words.size()])) == 0) return true;
    }
    return false;
  };
  const auto polls = [&](const WaitGroup& group) { return group.polled && mentions(group.polled->relation); };
  return mentions(report.verdict) || std::ranges::any_of(report.evidence, mentions) ||
         std::ranges::any_of(report.causes, mentions, &Cause::text) ||
         (report.hang && std::ranges::any_of(report.hang->groups, polls));
}

// The diagnosis speaks of parameters by number.
void name_parameters(Report& report, const LaunchMemory& memory) {
  if (memory.matches().empty()) return;
  std::vector<std::string> sentences;
  std::size_t ordinal = 0;
  for (const auto& place : memory.history().file().parameter_places(*memory.matches()[0].kernel)) {
    const auto word = place.offset / sizeof(Address);
    if (!mentions_parameter(report, ++ordinal) || place.bytes != sizeof(Address) || word >= memory.words().size())
      continue;
    const auto pointer = memory.words()[word];
    const auto tensor = memory.tensor_at(pointer);
    if (tensor && tensor->address == pointer)
      sentences.push_back(fmt::format("Parameter {} is {}.", ordinal, describe(*tensor)));
  }
  if (!sentences.empty()) report.evidence.push_back(join(sentences, " "));
}

void add_position(Report& report, const Allocation& allocation, Address address) {
  const auto position = allocation.tensor ? describe_position(*allocation.tensor, address) : "";
  const auto bytes = counted(report.access ? report.access->bytes.value_or(0) : 0, "byte");
  const auto bare = fmt::format("{} of global memory at {:#x}", bytes, address);
  if (!position.empty() && report.verdict.ends_with(bare)) {
    report.verdict.replace(report.verdict.size() - bare.size(), bare.size(), position);
  } else if (!position.empty()) {
    report.evidence.push_back(fmt::format("The address is in {}.", position));
  } else if (address - allocation.address >= allocation.bytes) {
    const auto past = address - allocation.address - allocation.bytes;
    const auto where = address < allocation.address ? byte_size(allocation.address - address) + " before"
                       : past == 0                  ? "just past the end of"
                                                    : byte_size(past) + " past the end of";
    report.evidence.push_back(fmt::format("The address is {} {}.", where, describe_allocation(allocation)));
  }
}

void suggest_wrap(Report& report, const LaunchMemory& memory, Address address) {
  for (const auto word : memory.words()) {
    const auto tensor = memory.tensor_at(word);
    if (auto hint = tensor ? describe_wrap(*tensor, address) : ""; !hint.empty())
      return report.evidence.push_back(std::move(hint));
  }
}

// The limit is known only for an index that counts a tensor's rows, or equal parts of a whole allocation. Under Python,
// memory that is no known tensor is likely to be a pool.
std::optional<std::int64_t> limit_of_index(const AddressParts& parts, const Allocation& allocation,
                                           const agent::Allocation& entry) {
  const auto stride = parts.stride.value_or(0);
  const auto start = allocation.tensor ? allocation.tensor->address : allocation.address;
  if (parts.base - start >= stride) return std::nullopt;
  if (allocation.tensor) {
    const auto rows = outer_index(*allocation.tensor, start);
    return rows && rows->stride == stride ? std::optional(rows->limit) : std::nullopt;
  }
  const bool is_whole = entry.kind == agent::AllocationKind::driver && allocation.allocated_at.python_frames.empty();
  return is_whole && allocation.bytes % stride == 0 ? std::optional<std::int64_t>(allocation.bytes / stride)
                                                    : std::nullopt;
}

void add_allocation(Report& report, const LaunchMemory& memory, Address base) {
  const auto* const entry = memory.entry_for(base);
  if (entry == nullptr) return;
  const auto& allocation = report.allocation.emplace(memory.value_of(*entry, base));
  const auto address = bad_address(report);
  if (address) add_position(report, allocation, *address);
  if (report.index && !report.index->limit && report.address_parts)
    report.index->limit = limit_of_index(*report.address_parts, allocation, *entry);
  if (const auto site = site_suffix(allocation.allocated_at); !site.empty()) {
    report.evidence.push_back(fmt::format("{} was made{}.", as_subject(allocation), site));
  }
  const auto touched = address.value_or(base);
  if (!report.hang && holds(*entry, touched) && memory.was_unmapped(touched))
    add_unmapped(report, memory, *entry, touched);
}

// The memory that a bad index or pointer was loaded from.
void add_source(Report& report, const LaunchMemory& memory, Address address) {
  const auto* const entry = memory.entry_for(address);
  if (entry == nullptr) return;
  const auto source = memory.value_of(*entry, address);
  const auto element = source.tensor ? element_name(*source.tensor, address) : "";
  const bool is_index = report.index && report.index->loaded_from == address;
  if (is_index && !element.empty()) {
    report.index->element = element;
  } else if (const auto site = site_suffix(source.allocated_at); source.tensor || !site.empty()) {
    const auto made = site.empty() ? "" : ", made" + site;
    report.evidence.push_back(is_index ? fmt::format("The index lay at byte {} of {}{}.",
                                                     with_commas(address - source.address), describe_allocation(source),
                                                     made)
                                       : fmt::format("The pointer came from {}{}.", describe_allocation(source), made));
  }
}

void name_compared_elements(Report& report, const LaunchMemory& memory) {
  for (const auto address : report.compared_addresses) {
    const auto tensor = memory.tensor_at(address);
    if (const auto element = tensor ? element_name(*tensor, address) : ""; !element.empty())
      report.evidence.push_back(fmt::format("The value at {:#x} is {}.", address, element));
  }
}

}  // namespace

void add_memory_findings(Report& report, const LaunchMemory& memory) {
  name_parameters(report, memory);
  name_compared_elements(report, memory);
  if (const auto base = intended_base(report, memory)) add_allocation(report, memory, *base);
  if (report.hang) return;
  if (const auto address = bad_address(report); address && report.causes.empty() && !report.index)
    suggest_wrap(report, memory, *address);
  auto source = report.index ? report.index->loaded_from : std::nullopt;
  if (!source && report.address_parts) source = report.address_parts->base_loaded_from;
  if (source) {
    add_source(report, memory, *source);
    add_stale_read(report, memory, *source);
    add_reuse(report, memory, *source);
    return;
  }
  // The padding of a structure may hold any old pointer, so only the start of an allocation counts as given.
  for (const auto word : memory.words()) {
    const auto* const entry = memory.entry_for(word);
    if (entry != nullptr && entry->address == word && add_reuse(report, memory, word)) return;
  }
}

}  // namespace warpsight::history
