#include "debugger/history/freed_memory.hpp"

#include <fmt/format.h>

#include "debugger/history/stream_order.hpp"
#include "debugger/history/tensor_places.hpp"

namespace warpsight::history {
namespace {

constexpr auto advice_for_graphs = "Keep that memory for as long as the graph is replayed, or capture the graph again.";
constexpr auto advice_for_launches = "Free that memory only after the last kernel that uses it has finished.";

bool is_node(const LaunchMemory& memory) {
  return !memory.matches().empty() && memory.matches()[0].kernel != memory.matches()[0].queued;
}

void set_cause(Report& report, std::string text, std::string next_step) {
  std::erase_if(report.causes, [](const Cause& cause) { return cause.id == CauseId::freed_memory; });
  report.causes.insert(report.causes.begin(), {CauseId::freed_memory, std::move(text)});
  report.next_steps = {std::move(next_step)};
}

struct Reuse {
  const agent::Operation* launch;
  const agent::Allocation* allocation;
};

// The first launch on another stream that was given the start of what took the entry's place.
std::optional<Reuse> find_reuse(const HistoryFile& file, const agent::Allocation& entry,
                                const agent::Operation& launch) {
  for (const auto* const later : file.queued()) {
    if (later->time < entry.freed || later->stream == launch.stream) continue;
    for (const auto word : words_of(file.parameters_of(*later))) {
      const auto* const next = holds(entry, word) ? entry_at(file, word, later->time) : nullptr;
      if (next == nullptr || next == &entry || next->address != word || was_freed_by(*next, later->time)) continue;
      if (!must_finish_before(file, launch, *later)) return Reuse{later, next};
    }
  }
  return std::nullopt;
}

}  // namespace

void add_unmapped(Report& report, const LaunchMemory& memory, const agent::Allocation& entry, Address address) {
  const auto& segment = *memory.segment_for(address);
  const auto unmapped = memory.history().stack(stack_id(segment.freed_at));
  auto& allocation = *report.allocation;
  allocation.freed_at =
      was_freed_by(entry, segment.freed) ? memory.history().stack(stack_id(entry.freed_at)) : unmapped;
  auto text = fmt::format("{} was freed{}", as_subject(allocation), site_suffix(*allocation.freed_at));
  if (site_suffix(unmapped) != site_suffix(*allocation.freed_at)) {
    text += ", and its memory went back to the driver" + site_suffix(unmapped);
  }
  if (!memory.matches().empty()) {
    text += segment.freed < memory.matches()[0].time ? ", before the launch"
            : is_node(memory)                        ? ". The graph still holds the address that it was captured with"
                                                     : ", without waiting for this kernel";
  }
  set_cause(report, text + ".", is_node(memory) ? advice_for_graphs : advice_for_launches);
}

void add_stale_read(Report& report, const LaunchMemory& memory, Address address) {
  const auto* const entry = memory.entry_for(address);
  if (entry == nullptr || memory.matches().empty() || !was_freed_by(*entry, memory.matches()[0].queued->time)) return;
  // PyTorch frees a graph's own tensors, and keeps their memory for the graph.
  const auto* const segment = memory.segment_for(address);
  if (is_node(memory) && (entry->is_from_capture != 0 || segment == nullptr || segment->is_from_capture != 0)) return;
  const auto source = memory.value_of(*entry, address, true);
  set_cause(report,
            fmt::format("The kernel read {}, which had been freed{}.", describe_allocation(source),
                        site_suffix(*source.freed_at)),
            is_node(memory) ? advice_for_graphs : advice_for_launches);
}

bool add_reuse(Report& report, const LaunchMemory& memory, Address address) {
  const auto* const entry = memory.matches().size() == 1 ? memory.entry_for(address) : nullptr;
  if (entry == nullptr || !was_freed_by(*entry, now)) return false;
  const auto& launch = *memory.matches()[0].queued;
  const auto reuse = entry->freed > launch.time ? find_reuse(memory.history().file(), *entry, launch) : std::nullopt;
  if (!reuse) return false;
  const auto old = memory.value_of(*entry, address, true);
  const auto next = memory.value_of(*reuse->allocation, reuse->allocation->address);
  const auto made = site_suffix(next.allocated_at);
  const bool is_named_tensor = entry->kind == agent::AllocationKind::block && old.tensor && !old.tensor->name.empty();
  set_cause(
      report,
      fmt::format("The kernel was given {}, which was freed{} while the launch was still queued on {}. Its "
                  "memory was reused on {} for {}{}.",
                  describe_allocation(old), site_suffix(*old.freed_at), describe_stream(launch.stream),
                  describe_stream(reuse->launch->stream), describe_allocation(next),
                  made.empty() ? "" : ", made" + made),
      is_named_tensor
          ? fmt::format(
                "Call {}.record_stream() with the stream that uses it, or keep it until that stream has finished.",
                old.tensor->name)
          : "Make the other stream wait for this kernel before it takes the memory over.");
  return true;
}

}  // namespace warpsight::history
