#include "debugger/diagnosis/faults/fault.hpp"

#include <cudadebugger.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "debugger/diagnosis/faults/bad_access.hpp"
#include "debugger/diagnosis/faults/causes.hpp"
#include "debugger/diagnosis/faults/stops.hpp"
#include "debugger/diagnosis/faults/tensor_copy.hpp"

namespace warpsight {
namespace faults {
namespace {

// Each costs a live process the reading of all its registers.
constexpr std::size_t most_warps_examined = 4;

struct FaultedWarp {
  const Fault* fault;
  const Warp* warp;
};

auto order_of(const Warp& warp) { return std::tuple(warp.slot.device, warp.grid, warp.block, warp.rank); }

void name_exception(Report& report, const Exception& exception) {
  report.kind = exception.kind;
  report.title = exception.title;
  report.next_steps.emplace_back(exception.next_step);
}

Report report_of(const Fault& fault) {
  Report report;
  name_exception(report, exception_of(fault.code));
  if (fault.code != CUDBG_EXCEPTION_NONE) report.exception_code = fault.code;
  report.message = fault.message;
  return report;
}

// Only the warp that a report leads with is searched for causes.
enum class Depth { culprit, causes };

// The verdict is left without its subject until all the guilty threads are known.
Report examine_warp(Snapshot& snapshot, sass::Disassembler& disassembler, const FaultedWarp& faulted, Depth depth) {
  const auto& fault = *faulted.fault;
  const auto subject = exception_of(fault.code).subject;
  dataflow::WarpFacts facts(snapshot, *faulted.warp);
  const StoppedWarp stopped{facts, disassembler};
  auto report = report_of(fault);
  if (subject == Subject::assertion) {
    report_assert(report, stopped, fault);
    return report;
  }
  const auto function = fault.pc ? stopped.function_at(*fault.pc) : nullptr;
  const auto* const instruction = function ? function->at(*fault.pc) : nullptr;
  if (instruction != nullptr && is_tensor_copy(*instruction)) {
    report_tensor_copy(report, stopped, fault);
    return report;
  }
  const bool may_be_an_address =
      subject == Subject::address || subject == Subject::alignment || subject == Subject::code;
  if (may_be_an_address && instruction != nullptr && !accesses_of(*instruction).empty()) {
    const auto blame = assign_blame(facts, disassembler, function, fault);
    // The hardware reports some bad addresses as illegal instructions. A plain access has no other way to be one.
    using enum sass::Kind;
    if (subject != Subject::code || !blame.guilty.empty() ||
        instruction->is(load, store, atomic, reduction, matrix_load, matrix_store)) {
      report.next_steps.clear();
      const auto explained_by = blame.overflowed_stack          ? CUDBG_EXCEPTION_WARP_USER_STACK_OVERFLOW
                                : subject == Subject::alignment ? CUDBG_EXCEPTION_WARP_MISALIGNED_ADDRESS
                                : blame.violation == Violation::outside_cluster
                                    ? CUDBG_EXCEPTION_CLUSTER_BLOCK_NOT_PRESENT
                                : blame.access.space == MemorySpace::global ? CUDBG_EXCEPTION_WARP_ILLEGAL_ADDRESS
                                : subject == Subject::code                  ? CUDBG_EXCEPTION_WARP_OUT_OF_RANGE_ADDRESS
                                                                            : static_cast<CUDBGException_t>(fault.code);
      if (blame.overflowed_stack || fault.code == CUDBG_EXCEPTION_NONE) {
        name_exception(report, exception_of(explained_by));
      } else {
        report.next_steps.emplace_back(exception_of(explained_by).next_step);
      }
      report_bad_access(report, stopped, fault, blame);
      if (depth == Depth::causes) add_causes(report, stopped, fault, blame);
      if (blame.overflowed_stack) add_stack_evidence(report, stopped);
      const auto address = blame.guilty.empty() ? std::nullopt : blame.guilty[0].address.exact();
      report.verdict = blame.overflowed_stack ? std::string(exception_of(explained_by).action)
                                              : describe_access(*report.access, address);
      return report;
    }
  }
  report_exception(report, stopped, fault);
  return report;
}

// Only the SM is known, as when the warp has exited.
Report report_without_warp(Snapshot& snapshot, sass::Disassembler& disassembler, const Fault& fault) {
  auto report = report_of(fault);
  report.verdict = fmt::format("a thread on SM {} {}", number(fault.sm), exception_of(fault.code).action);
  report.culprit = Culprit{.reason = snapshot.is_partial() ? "the warp is not in what is left of the dump."
                                                           : "the warp had exited by the time that the GPU stopped."};
  report.next_steps.emplace_back("Catch the access as it happens: warpsight run --thorough -- COMMAND");
  const auto function = fault.pc ? disassembler.function_at(snapshot, fault.device, *fault.pc) : nullptr;
  for (const auto& grid : snapshot.grids()) {
    const bool is_the_one = snapshot.grids().size() == 1 || (function && grid.entry == function->symbol.address);
    const auto kernel =
        is_the_one && grid.entry ? disassembler.function_at(snapshot, grid.device, *grid.entry) : nullptr;
    if (is_the_one) report.grid = dataflow::launch_of(snapshot, grid);
    if (kernel) report.grid->kernel = kernel->symbol.name();
  }
  if (!function) return report;
  report.pc = fault.pc;
  report.frames = function->frames_at(*fault.pc);
  if (const auto* const instruction = function->at(*fault.pc)) report.instruction = instruction->text;
  return report;
}

std::vector<GuiltyThread> threads_of(Snapshot& snapshot, const Warp& warp, LaneMask lanes) {
  std::vector<GuiltyThread> threads;
  for (const auto lane : lanes.lanes())
    threads.push_back({{warp.slot, lane, warp.block, thread_of(warp, lane, *snapshot.grid_of(warp))}, std::nullopt});
  return threads;
}

Report report_faults(Snapshot& snapshot, sass::Disassembler& disassembler, std::vector<FaultedWarp> all) {
  std::ranges::sort(all, {}, [](const FaultedWarp& it) { return order_of(*it.warp); });
  const auto first = all[0];
  auto alike = all;
  std::erase_if(alike, [&](const FaultedWarp& it) {
    return it.fault->code != first.fault->code || it.fault->pc != first.fault->pc ||
           it.warp->grid != first.warp->grid || it.warp->slot.device != first.warp->slot.device ||
           (!it.fault->pc && it.warp->pc != first.warp->pc);
  });
  auto report = examine_warp(snapshot, disassembler, first, Depth::causes);
  for (std::size_t at = 1; at < alike.size() && !report.culprit->threads.empty(); ++at) {
    const auto& [fault, warp] = alike[at];
    if (exception_of(fault->code).names_lanes) {
      const auto threads = threads_of(snapshot, *warp, fault->lanes & warp->valid);
      report.culprit->threads.insert(report.culprit->threads.end(), threads.begin(), threads.end());
      continue;
    }
    const auto other = at < most_warps_examined
                           ? examine_warp(snapshot, disassembler, alike[at], Depth::culprit).culprit
                           : std::nullopt;
    if (other && !other->threads.empty() && other->certainty <= report.culprit->certainty) {
      add_guilty(*report.culprit, other->threads);
    } else {
      ++report.culprit->further_warps;
    }
  }
  if (alike.size() > 1)
    report.evidence.push_back(
        fmt::format("{} stopped here in the same way. This is the lowest.", counted(alike.size(), "warp")));
  if (all.size() > alike.size())
    report.evidence.push_back(fmt::format("{} faulted elsewhere.", counted(all.size() - alike.size(), "other warp")));
  return report;
}

// A trap comes before a breakpoint.
Report report_broken(Snapshot& snapshot, sass::Disassembler& disassembler, std::vector<const Warp*> broken) {
  std::ranges::sort(broken, {}, [](const Warp* warp) { return order_of(*warp); });
  Report report;
  std::vector<Address> seen;
  for (const auto* const warp : broken) {
    if (std::ranges::count(seen, warp->pc) != 0) continue;
    seen.push_back(warp->pc);
    dataflow::WarpFacts facts(snapshot, *warp);
    const StoppedWarp stopped{facts, disassembler};
    const auto lanes = trapped_lanes(stopped);
    if (lanes.empty()) continue;
    report_trap(report, stopped, lanes);
    for (const auto* const other : broken) {
      // Under a predicate, not all active lanes need have trapped.
      if (other == warp || other->pc != warp->pc || other->grid != warp->grid || report.instruction.starts_with('@'))
        continue;
      const auto threads = threads_of(snapshot, *other, other->active);
      report.culprit->threads.insert(report.culprit->threads.end(), threads.begin(), threads.end());
    }
    return report;
  }
  dataflow::WarpFacts facts(snapshot, *broken[0]);
  report_breakpoint(report, {facts, disassembler});
  return report;
}

}  // namespace
}  // namespace faults

std::optional<Report> diagnose_fault(Snapshot& snapshot, sass::Disassembler& disassembler) {
  const auto is_usable = [&](const Warp* warp) {
    return warp != nullptr && !(warp->active & warp->valid).empty() && snapshot.grid_of(*warp) != nullptr;
  };
  std::vector<faults::FaultedWarp> faulted;
  for (const auto& fault : snapshot.faults()) {
    const auto* const warp = fault.warp ? snapshot.warp_at({fault.device, fault.sm, *fault.warp}) : nullptr;
    if (is_usable(warp)) faulted.push_back({&fault, warp});
  }
  if (faulted.empty() && !snapshot.faults().empty())
    return faults::report_without_warp(snapshot, disassembler, snapshot.faults()[0]);
  std::vector<const Warp*> broken;
  for (const auto& warp : snapshot.warps()) {
    if (warp.broken && is_usable(&warp)) broken.push_back(&warp);
  }
  if (faulted.empty() && broken.empty()) return std::nullopt;
  auto report = faulted.empty() ? faults::report_broken(snapshot, disassembler, std::move(broken))
                                : faults::report_faults(snapshot, disassembler, std::move(faulted));
  report.verdict = faults::describe_culprit(*report.culprit) + " " + report.verdict;
  return report;
}

}  // namespace warpsight
