#include "debugger/diagnosis/faults/bad_access.hpp"

#include <cudadebugger.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "debugger/diagnosis/wording/wording.hpp"

namespace warpsight::faults {
namespace {

using dataflow::LaneAccess;
using dataflow::word_bits;

constexpr std::uint64_t unrelated = std::uint64_t{1}
                                    << 40;  // A pointer this far away explains nothing, unless it is the base.

std::string_view direction_name(sass::Direction direction) {
  return direction == sass::Direction::read ? "read" : direction == sass::Direction::write ? "write" : "atomic";
}

void add_null_pointer(Report& report, std::string sentence) {
  report.evidence.push_back(std::move(sentence));
  report.next_steps = {"Check that this pointer was set, and that its allocation did not fail."};
}

void relate_to_pointer(Report& report, const Blame& blame, const LaneAccess& executed, const Pointer& pointer) {
  const auto distance = least_distance(executed.address, pointer.value);
  if (!executed.address.is_exact()) {
    const bool upper = executed.address.has(~word_bits);
    if (!upper && !executed.address.has(word_bits)) {
      if (distance > 0)
        report.evidence.push_back(
            fmt::format("What is left of the address puts it at least {} from {}.", byte_size(distance), pointer.name));
      return;
    }
    report.evidence.push_back(fmt::format(
        "Only the {} half of the address is left, {:#x}. That puts it at least {} from {} ({:#x}).",
        upper ? "upper" : "lower", upper ? executed.address.value >> 32 : executed.address.value & word_bits,
        byte_size(distance), pointer.name, pointer.value));
    return;
  }
  if (pointer.is_null)
    return add_null_pointer(report,
                            fmt::format("The address is computed from {}, which is a null pointer.", pointer.name));
  if (distance == 0) return report.evidence.push_back(fmt::format("The address is {} itself.", pointer.name));
  const bool past = executed.address.value > pointer.value;
  const auto bytes = blame.access.bytes.value_or(1);
  const bool whole = bytes > 1 && distance % bytes == 0;
  const auto count = whole ? distance / bytes : distance;
  report.evidence.push_back(fmt::format("The address is {} ({:#x}) {} {}{}, {} {} it.", pointer.name, pointer.value,
                                        past ? '+' : '-', whole ? fmt::format("{} * ", bytes) : "", count,
                                        byte_size(distance), past ? "past" : "before"));
}

void relate_to_others(Report& report, const Blame& blame, const Pointer& pointer) {
  std::uint64_t furthest = 0;
  LaneMask lanes;
  for (const auto& other : blame.others) {
    if (!other.address.is_exact() || !other.certain) return;
    furthest = std::max(furthest, least_distance(other.address, pointer.value));
    lanes.add(other.lane);
  }
  if (lanes.empty() || furthest >= least_distance(blame.guilty[0].address, pointer.value) / 2) return;
  report.evidence.push_back(
      fmt::format("The warp's {} stayed within {} of {}.",
                  lanes.count() == 1 ? "other lane" : fmt::format("other {} lanes", lanes.count()),
                  byte_size(std::bit_ceil(furthest + 1)), pointer.name));
}

void relate_to_allocations(Report& report, const StoppedWarp& stopped, Address address) {
  constexpr std::uint64_t near = 64 << 20;
  for (const auto& range :
       stopped.facts.snapshot().allocations(stopped.warp().slot.device).value_or(std::vector<AddressRange>())) {
    const auto end = range.start + range.size;
    if (address - end >= near) continue;
    if (!report.evidence.empty() && contains(report.evidence.back(), "mapped memory")) report.evidence.pop_back();
    report.evidence.push_back(fmt::format("The nearest mapped memory ends at {:#x}, {}.", end,
                                          address == end ? "just there" : byte_size(address - end) + " before"));
  }
}

void add_global_evidence(Report& report, const StoppedWarp& stopped, const Blame& blame) {
  const auto& executed = blame.guilty[0];
  auto pointers = blame.pointers;
  for (auto& each : pointers) each.is_base = false;
  mark_bases(pointers, executed.constants);
  if (std::ranges::none_of(pointers, &Pointer::is_base)) pointers = blame.pointers;
  const auto* const pointer = nearest_pointer(pointers, executed.address);
  if (blame.violation == Violation::null && (pointer == nullptr || !pointer->is_null || !pointer->is_base)) {
    add_null_pointer(report, executed.address.value == 0
                                 ? "The address is a null pointer."
                                 : fmt::format("The address is a null pointer + {}.", executed.address.value));
    return;
  }
  if (pointer == nullptr || blame.violation == Violation::beyond_address_space) return;
  const auto distance = least_distance(executed.address, pointer->value);
  const bool is_the_base = pointer->is_base && std::ranges::none_of(pointers, [&](const Pointer& other) {
                             return other.is_base && other.value != pointer->value;
                           });
  if (is_the_base) {
    relate_to_pointer(report, blame, executed, *pointer);
    relate_to_others(report, blame, *pointer);
  } else if (pointer->is_base || (!pointer->is_null && distance < unrelated)) {
    report.evidence.push_back(
        fmt::format("Which pointer the address comes from is lost. It is {}{} from any that the kernel was given.",
                    executed.address.is_exact() ? "" : "at least ", byte_size(distance)));
  }
  if (blame.violation == Violation::unmapped && executed.address.is_exact() && distance > 0)
    relate_to_allocations(report, stopped, executed.address.value);
}

void add_shared_evidence(Report& report, const StoppedWarp& stopped, const Blame& blame) {
  const auto address = blame.guilty[0].address.exact();
  if (!address || blame.violation != Violation::outside_shared) return;
  const auto offset =
      static_cast<std::int32_t>(*address - (*address > word_bits ? *stopped.facts.windows()->shared : 0));
  const auto limit = stopped.facts.snapshot().shared_size(stopped.warp());
  if (offset < 0) {
    report.evidence.push_back(fmt::format("That is {} before the start of shared memory, so the index is negative.",
                                          byte_size(-std::int64_t{offset})));
  } else if (limit && offset % dataflow::window_size >= *limit) {
    const auto past = offset % dataflow::window_size - *limit;
    report.evidence.push_back(
        past == 0 ? "That is just past the end of the block's shared memory."
                  : fmt::format("That is {} past the end of the block's shared memory.", byte_size(past)));
  }
}

void add_suspects(Report& report, const StoppedWarp& stopped, const Blame& blame) {
  std::vector<IndexRange> ranges;
  for (const auto lane : blame.candidates.lanes()) {
    const auto index = std::uint64_t{stopped.warp().rank} * lanes_per_warp + number(lane);
    if (ranges.empty() || ranges.back().last + 1 != index) ranges.push_back({index, index});
    ranges.back().last = index;
  }
  if (ranges.empty()) return;
  report.evidence.push_back(fmt::format("{} {}.", blame.guilty.empty() ? "It is among" : "Also possible:",
                                        describe_ranges("thread", ranges, stopped.facts.grid().threads)));
  std::vector<Address> addresses;
  for (const auto& other : blame.others) {
    if (blame.candidates.has(other.lane) && other.address.is_exact()) addresses.push_back(other.address.value);
  }
  if (!blame.guilty.empty() || blame.ran_on || std::ssize(addresses) < blame.candidates.count()) return;
  const auto [least, most] = std::ranges::minmax(addresses);
  const auto* const pointer = nearest_pointer(blame.pointers, dataflow::Bits::exactly(least));
  report.evidence.push_back(fmt::format(
      "Their addresses run from {:#x} to {:#x}{}.", least, most,
      pointer != nullptr && pointer->is_base ? fmt::format(", and {} is {:#x}", pointer->name, pointer->value) : ""));
}

// Where the calls that led to the access are known for no guilty lane, those that all suspects share.
std::vector<Address> callers_of(const StoppedWarp& stopped, const Fault& fault, const Blame& blame) {
  const auto& accesses = blame.guilty.empty() ? blame.others : blame.guilty;
  const auto agrees = [&](const LaneAccess& executed) {
    return executed.return_addresses == accesses[0].return_addresses;
  };
  if (!accesses.empty() && accesses[0].return_addresses &&
      (!blame.guilty.empty() || std::ranges::all_of(accesses, agrees)))
    return *accesses[0].return_addresses;
  const auto lane = blame.guilty.empty() ? stopped.warp().active.first() : blame.guilty[0].lane;
  const bool is_still_there =
      stopped.warp().valid.has(lane) && stopped.function_at(*fault.pc)->symbol.contains(stopped.facts.pc(lane));
  return is_still_there ? stopped.facts.return_addresses(lane) : std::vector<Address>();
}

}  // namespace

std::string describe_access(const ReportedAccess& access, std::optional<Address> address) {
  const auto verb = access.direction == "read" ? "read" : access.direction == "write" ? "wrote" : "made an atomic on";
  const auto space = access.space && access.space != MemorySpace::generic
                         ? fmt::format("{} memory", name_of(*access.space))
                         : "memory";
  return fmt::format("{} {}{}{}", verb, access.bytes ? counted(*access.bytes, "byte") + " of " : "", space,
                     address ? fmt::format(" at {:#x}", *address) : "");
}

void report_bad_access(Report& report, const StoppedWarp& stopped, const Fault& fault, const Blame& blame) {
  stopped.locate(report, *fault.pc, callers_of(stopped, fault, blame));
  report.access = {blame.access.space, std::string(direction_name(blame.access.direction)), blame.access.bytes};
  auto& culprit = report.culprit.emplace(stopped.culprit({}, blame.certainty, blame.reason));
  for (const auto& executed : blame.guilty) {
    culprit.threads.push_back({stopped.place_of(executed.lane), executed.address.exact()});
    culprit.guilty.add(executed.lane);
  }
  culprit.candidates = blame.candidates;
  culprit.present = culprit.guilty | culprit.candidates;
  for (const auto& executed : blame.others) culprit.present.add(executed.lane);

  if (!blame.guilty.empty() && blame.access.space == MemorySpace::global) add_global_evidence(report, stopped, blame);
  if (!blame.guilty.empty() && blame.access.space == MemorySpace::shared) add_shared_evidence(report, stopped, blame);
  add_suspects(report, stopped, blame);
  if (fault.code == CUDBG_EXCEPTION_WARP_ILLEGAL_INSTRUCTION && !blame.guilty.empty()) {
    report.evidence.emplace_back("The instruction is sound: the hardware reports some bad addresses under this name.");
  }
  if (!blame.guilty.empty() && blame.ran_on && !blame.overflowed_stack)
    report.evidence.emplace_back("The warp did not wait for the access, so its variables may have moved on.");
  if (!blame.unexplained.empty()) {
    report.missing.push_back(
        fmt::format("The registers of {} fit no path through the code, so less could be concluded of them.",
                    counted(blame.unexplained.count(), "lane")));
  }

  const bool has_address = !blame.guilty.empty() && blame.guilty[0].address.is_exact();
  if (has_address || blame.overflowed_stack) return;
  if (stopped.facts.snapshot().is_dump() && !stopped.facts.snapshot().allocations(stopped.warp().slot.device) &&
      !blame.pointers.empty() &&
      !stopped.facts.memory(stopped.warp().active.first(), {MemorySpace::global, blame.pointers[0].value}, 1)) {
    report.missing.emplace_back(
        "Global memory would tell more: debug the program live, or dump it without skip_global_memory.");
  }
  report.next_steps.emplace_back("Catch the access as it happens: warpsight run --thorough -- COMMAND");
}

}  // namespace warpsight::faults
