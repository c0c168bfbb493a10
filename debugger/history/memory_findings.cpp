#include "debugger/history/memory_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/history/allocation_entries.hpp"
#include "debugger/history/stream_order.hpp"
#include "debugger/history/tensor_places.hpp"

namespace warpsight::history {
namespace {

std::vector<Address> words_of(std::string_view parameters) {
  std::vector<Address> words(parameters.size() / sizeof(Address));
  if (!words.empty()) std::memcpy(words.data(), parameters.data(), words.size() * sizeof(Address));
  return words;
}

// " at model.py:9", or nothing.
std::string site_suffix(const HostStack& stack) {
  const auto site = describe_site(stack);
  return site.empty() ? "" : " " + site;
}

// As the subject of a sentence.
std::string subject(const Allocation& allocation) {
  if (allocation.tensor && !allocation.tensor->name.empty()) return allocation.tensor->name;
  return allocation.tensor ? "The tensor" : "The allocation";
}

class MemoryFindings {
 public:
  MemoryFindings(Report& report, const History& history, const std::vector<LaunchMatch>& matches, Sources& sources)
      : report_(report), history_(history), file_(history.file()), matches_(matches), sources_(sources) {
    const bool is_global = !report.access ||
                           report.access->space.value_or(MemorySpace::global) == MemorySpace::global ||
                           report.access->space == MemorySpace::generic;
    if (report.culprit && !report.culprit->threads.empty() && is_global) address_ = report.culprit->threads[0].address;
  }

  void add(std::string_view parameters) {
    if (parameters.empty() && matches_.size() == 1) parameters = file_.parameters_of(*matches_[0].kernel);
    name_parameters(parameters);
    if (const auto base = intended_base()) {
      add_target(*base);
    } else if (const auto freed = freed_parameter(parameters)) {
      add_target(*freed);
    }
    const auto loaded_from = report_.index && report_.index->loaded_from ? report_.index->loaded_from
                             : report_.address_parts                     ? report_.address_parts->base_loaded_from
                                                                         : std::nullopt;
    if (loaded_from) add_source(*loaded_from);
    for (const auto pointer : loaded_from ? std::vector{*loaded_from} : words_of(parameters)) {
      if (add_reuse(pointer)) break;
    }
  }

 private:
  // Null unless it is the same one for every launch that the kernel may be.
  const agent::Allocation* entry_for(Address address) const {
    // A framework's blocks change hands too often to be named without the time of the launch.
    if (matches_.empty()) return driver_entry_at(file_, address, now);
    const auto* const entry = entry_at(file_, address, matches_.front().time);
    return entry == entry_at(file_, address, matches_.back().time) ? entry : nullptr;
  }

  Allocation value_of(const agent::Allocation& entry, Address address, bool is_freed = false) const {
    auto allocation = allocation_of(history_, entry, address, is_freed);
    if (entry.kind == agent::AllocationKind::array) allocation.allocated_at = where_array_was_made(entry, allocation);
    return allocation;
  }

  // CuPy's pool can't be watched. But where it went to the driver on a line that sets this variable, that is the place.
  HostStack where_array_was_made(const agent::Allocation& entry, const Allocation& array) const {
    const auto* const outer = driver_entry_at(file_, entry.address, entry.allocated);
    if (outer == nullptr || outer->address != entry.address || file_.text(entry.whole.name).empty() || !array.tensor)
      return {};
    auto stack = history_.stack(stack_id(outer->allocated_at));
    const auto* const own = user_frame(stack);
    const auto line = own != nullptr ? sources_.line(own->file, *own->line).value_or("") : "";
    const bool sets_it = trim(std::string_view(line).substr(0, line.find('='))) == file_.text(entry.whole.name);
    return sets_it && array.tensor->address == entry.address ? stack : HostStack{};
  }

  // Where the memory starts that the access was meant for, or an address inside it.
  std::optional<Address> intended_base() const {
    if (report_.tensor_copy && report_.tensor_copy->map) return report_.tensor_copy->map->base;
    if (report_.hang) {
      const auto& groups = report_.hang->groups;
      const auto polling = std::ranges::find_if(
          groups, [](const WaitGroup& group) { return group.polled && group.polled->space == MemorySpace::global; });
      return polling != groups.end() ? std::optional(polling->polled->address) : std::nullopt;
    }
    if (report_.address_parts)
      return entry_for(report_.address_parts->base) != nullptr ? report_.address_parts->base : address_;
    if (!address_ || matches_.empty()) return address_;
    // compute-sanitizer stops an access just past a tensor, where a block that was freed long ago may have been.
    constexpr Address smallest_block = 512;
    for (Address back = 0; back <= 8 * smallest_block; back += smallest_block) {
      const auto* const entry = entry_for(*address_ - back);
      if (entry == nullptr || was_unmapped(*address_)) return address_;
      const bool is_in_use = !was_freed_by(*entry, matches_.front().time);
      if (is_in_use && (!is_from_driver(*entry) || !has_blocks(*entry))) return *address_ - back;
    }
    return std::nullopt;
  }

  // For an illegal access whose address is not known, or has been mapped again since.
  std::optional<Address> freed_parameter(std::string_view parameters) const {
    if (report_.kind != ReportKind::illegal_address || address_ || matches_.empty()) return std::nullopt;
    for (const auto word : words_of(parameters)) {
      const auto* const entry = entry_for(word);
      if (entry != nullptr && entry->address == word && was_unmapped(word)) return word;
    }
    return std::nullopt;
  }

  bool has_blocks(const agent::Allocation& outer) const {
    return std::ranges::any_of(file_.allocations(), [&](const agent::Allocation* entry) {
      return entry->kind == agent::AllocationKind::block && entry->allocated > outer.allocated &&
             holds(outer, entry->address);
    });
  }

  bool is_mentioned(const std::string& words) const {
    const auto mentions = [&](const std::string& text) {
      for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) {
        if (std::isdigit(static_cast<unsigned char>(text[at + words.size()])) == 0) return true;
      }
      return false;
    };
    const auto polls = [&](const WaitGroup& group) { return group.polled && mentions(group.polled->relation); };
    return mentions(report_.verdict) || std::ranges::any_of(report_.evidence, mentions) ||
           std::ranges::any_of(report_.causes, mentions, &Cause::text) ||
           (report_.hang && std::ranges::any_of(report_.hang->groups, polls));
  }

  // The diagnosis speaks of parameters by number.
  void name_parameters(std::string_view parameters) {
    if (matches_.empty()) return;
    const auto words = words_of(parameters);
    std::vector<std::string> sentences;
    std::size_t ordinal = 0;
    for (const auto& place : file_.parameter_places(*matches_[0].kernel)) {
      const auto word = place.offset / sizeof(Address);
      if (!is_mentioned(fmt::format("arameter {}", ++ordinal)) || place.bytes != sizeof(Address) ||
          word >= words.size())
        continue;
      const auto* const entry = entry_for(words[word]);
      const auto tensor = entry != nullptr ? value_of(*entry, words[word]).tensor : std::nullopt;
      if (tensor && tensor->address == words[word])
        sentences.push_back(fmt::format("Parameter {} is {}.", ordinal, describe(*tensor)));
    }
    if (!sentences.empty()) report_.evidence.push_back(join(sentences, " "));
  }

  void add_target(Address base) {
    const auto* const entry = entry_for(base);
    if (entry == nullptr) return;
    const bool is_inside = address_.value_or(base) - entry->address < entry->bytes - entry->unused_bytes;
    const bool is_gone = is_inside && was_unmapped(address_.value_or(base));
    const auto& allocation = report_.allocation.emplace(value_of(*entry, base, is_gone && was_freed_by(*entry, now)));
    if (address_) add_position(allocation, is_inside);
    if (const auto site = site_suffix(allocation.allocated_at); !site.empty()) {
      report_.evidence.push_back(fmt::format("{} was made{}.", subject(allocation), site));
    }
    if (is_gone) add_freed(allocation, *entry, *segment_for(address_.value_or(base)));
  }

  const agent::Allocation* segment_for(Address address) const {
    return driver_entry_at(file_, address, matches_.empty() ? now : matches_.back().time);
  }

  // Whether the driver had it back when the kernel ran. A block that has only gone back to its pool can still be read.
  bool was_unmapped(Address address) const {
    if (segment_for(address) == nullptr || report_.hang) return false;
    const auto& outer = *segment_for(address);
    if (outer.freed == 0) return false;
    const auto launched = matches_.empty() ? now : matches_.front().queued->time;
    // cuMemFree waits for the kernels before it, but cuMemUnmap doesn't, nor cuMemFreeAsync for another stream's.
    return outer.freed < launched || outer.kind == agent::AllocationKind::mapping ||
           (outer.freed_on != agent::no_stream && matches_.size() == 1 && !is_freed_in_order(outer));
  }

  bool is_freed_in_order(const agent::Allocation& outer) const {
    return std::ranges::count(with_predecessors(file_, {{outer.freed_on, outer.freed}}), matches_[0].queued) != 0;
  }

  void add_position(const Allocation& allocation, bool is_inside) {
    const auto position = allocation.tensor ? describe_position(*allocation.tensor, *address_) : "";
    const auto memory = fmt::format("{} of global memory at {:#x}",
                                    counted(report_.access ? report_.access->bytes.value_or(0) : 0, "byte"), *address_);
    if (!position.empty() && report_.verdict.ends_with(memory)) {
      report_.verdict.replace(report_.verdict.size() - memory.size(), memory.size(), position);
    } else if (!position.empty()) {
      report_.evidence.push_back(fmt::format("The address is in {}.", position));
    } else if (!is_inside) {
      const auto past = *address_ - allocation.address - allocation.bytes;
      const auto where = *address_ < allocation.address ? byte_size(allocation.address - *address_) + " before"
                         : past == 0                    ? "just past the end of"
                                                        : byte_size(past) + " past the end of";
      report_.evidence.push_back(fmt::format("That is {} {}.", where, describe_allocation(allocation)));
    }
    const auto stride = report_.address_parts ? report_.address_parts->stride.value_or(0) : 0;
    if (!report_.index || report_.index->limit || stride == 0 ||
        report_.address_parts->base - allocation.address >= std::max(allocation.bytes, stride))
      return;
    // An index that counts anything but whole rows, or whole parts of the allocation, has no limit that we can know.
    const auto outer = allocation.tensor ? outer_index(*allocation.tensor, *address_) : std::nullopt;
    if (outer && outer->stride == stride) {
      report_.index->limit = outer->limit;
    } else if (!allocation.tensor && allocation.bytes % stride == 0 &&
               entry_for(allocation.address)->kind == agent::AllocationKind::driver) {
      report_.index->limit = allocation.bytes / stride;
    }
  }

  void add_freed(const Allocation& allocation, const agent::Allocation& entry, const agent::Allocation& outer) {
    const auto unmapped = history_.stack(stack_id(outer.freed_at));
    auto text = fmt::format("{} was freed{}", subject(allocation), site_suffix(allocation.freed_at.value_or(unmapped)));
    if (&entry != &outer && allocation.freed_at && site_suffix(unmapped) != site_suffix(*allocation.freed_at)) {
      text += ", and its memory went back to the driver" + site_suffix(unmapped);
    }
    if (!allocation.freed_at) report_.allocation->freed_at = unmapped;
    const bool is_node = !matches_.empty() && matches_[0].kernel != matches_[0].queued;
    if (is_node && outer.freed > matches_[0].time) {
      text += ". The graph still holds the address that it was captured with";
    } else if (!matches_.empty()) {
      text += outer.freed < matches_[0].time ? ", before the launch" : ", without waiting for this kernel";
    }
    add_cause(text + ".");
    report_.next_steps = {is_node ? "Keep that memory for as long as the graph is replayed, or capture the graph again."
                                  : "Free that memory only after the last kernel that uses it has finished."};
  }

  void add_cause(std::string text) {
    std::erase_if(report_.causes, [](const Cause& cause) { return cause.id == CauseId::freed_memory; });
    report_.causes.insert(report_.causes.begin(), {CauseId::freed_memory, std::move(text)});
  }

  // The memory that a bad index or pointer was loaded from.
  void add_source(Address address) {
    const auto* const entry = entry_for(address);
    if (entry == nullptr) return;
    const bool was_freed =
        !matches_.empty() && was_freed_by(*entry, matches_.front().queued->time) && !is_from_capture(*entry);
    const auto source = value_of(*entry, address, was_freed);
    const auto element = source.tensor ? element_name(*source.tensor, address) : "";
    if (report_.index && report_.index->loaded_from == address && !element.empty()) {
      report_.index->element = element;
    } else if (const auto site = site_suffix(source.allocated_at); source.tensor || !site.empty()) {
      const auto where = !element.empty() ? element
                                          : fmt::format("byte {} of {}", with_commas(address - source.address),
                                                        describe_allocation(source));
      report_.evidence.push_back(fmt::format("The {} was loaded from {}{}.", report_.index ? "index" : "pointer", where,
                                             site.empty() ? "" : ", made" + site));
    }
    if (was_freed) {
      add_cause(fmt::format("The kernel read {}, which had been freed{}.", describe_allocation(source),
                            site_suffix(*source.freed_at)));
    }
  }

  // PyTorch frees a graph's own tensors as it captures, and keeps their memory for the graph.
  bool is_from_capture(const agent::Allocation& entry) const {
    const auto& node = *matches_.front().kernel;
    if (&node == matches_.front().queued || entry.kind != agent::AllocationKind::block) return false;
    const auto& nodes = file_.graph_nodes();
    const auto first = std::ranges::find(nodes, node.graph, &agent::Operation::graph);
    const auto& queued = file_.queued();
    const auto next = std::ranges::upper_bound(queued, entry.allocated, {}, &agent::Operation::time);
    return next == queued.end() || (*next)->time > (*first)->time || next == queued.begin();
  }

  // Whether the memory was freed after the launch, and given to work on another stream that does not wait for it.
  bool add_reuse(Address pointer) {
    const auto* const entry = matches_.size() == 1 && !report_.hang ? entry_for(pointer) : nullptr;
    if (entry == nullptr || !was_freed_by(*entry, now) || entry->freed < matches_[0].queued->time) return false;
    const auto& launch = *matches_[0].queued;
    for (const auto* const later : file_.queued()) {
      if (later->time < entry->freed || later->stream == launch.stream) continue;
      for (const auto word : words_of(file_.parameters_of(*later))) {
        if (!holds(*entry, word) || entry_at(file_, word, later->time) == entry) continue;
        if (must_finish_before(file_, launch, *later)) break;
        const auto old = value_of(*entry, pointer, true);
        const auto heir = value_of(*entry_at(file_, word, later->time), word);
        add_cause(
            fmt::format("The kernel was given {}, which was freed{} while the launch was still queued on {}. Its "
                        "memory was reused on {} for {}{}.",
                        describe_allocation(old), site_suffix(*old.freed_at), describe_stream(launch.stream),
                        describe_stream(later->stream), describe_allocation(heir),
                        heir.allocated_at.empty() ? "" : ", made" + site_suffix(heir.allocated_at)));
        report_.next_steps = {"Make the other stream wait for this kernel before it takes the memory over."};
        if (entry->kind == agent::AllocationKind::block && !old.allocated_at.python_frames.empty()) {
          report_.next_steps = {
              fmt::format("Call {}.record_stream() with the stream that uses it, or keep the tensor until that stream "
                          "has finished.",
                          old.tensor && !old.tensor->name.empty() ? old.tensor->name : "TENSOR")};
        }
        return true;
      }
    }
    return false;
  }

  Report& report_;
  const History& history_;
  const HistoryFile& file_;
  const std::vector<LaunchMatch>& matches_;
  Sources& sources_;
  std::optional<Address> address_;  // Of the lowest guilty thread, in global memory.
};

}  // namespace

void add_memory_findings(Report& report, const History& history, const std::vector<LaunchMatch>& matches,
                         std::string_view parameters, Sources& sources) {
  MemoryFindings(report, history, matches, sources).add(parameters);
}

}  // namespace warpsight::history
