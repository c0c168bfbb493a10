#include "debugger/diagnosis/faults/stopped_warp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "debugger/diagnosis/wording/advice.hpp"

namespace warpsight::faults {

std::shared_ptr<const sass::Function> StoppedWarp::function_at(Address pc) const {
  return disassembler.function_at(facts.snapshot(), warp().slot.device, pc);
}

ThreadPlace StoppedWarp::place_of(LaneId lane) const {
  return {warp().slot, lane, warp().block, thread_of(warp(), lane, facts.grid())};
}

void StoppedWarp::locate(Report& report, Address pc, const std::vector<Address>& return_addresses) const {
  report.grid = facts.grid();
  if (facts.kernel() != nullptr) report.grid->kernel = facts.kernel()->name();
  report.pc = pc;
  // The driver can't unwind through every optimised recursion, and then gives zeros.
  const auto lost = std::ranges::find(return_addresses, Address{0});
  report.frames = disassembler.stack(facts.snapshot(), warp().slot.device, pc, {return_addresses.begin(), lost});
  const auto function = function_at(pc);
  if (!function) {
    report.missing.emplace_back("The code at this address is in none of the loaded cubins.");
    return;
  }
  if (const auto* const instruction = function->at(pc)) report.instruction = instruction->text;
  if (!function->missing.empty())
    report.missing.push_back("The instruction can't be shown or followed: " + function->missing);
  if (std::ranges::none_of(report.frames, [](const Frame& frame) { return frame.line.has_value(); })) {
    report.missing.push_back(advice_for_lines(report.grid->kernel));
  }
}

Culprit StoppedWarp::culprit(LaneMask guilty, Certainty certainty, std::string reason) const {
  Culprit found{.block = warp().block,
                .certainty = certainty,
                .reason = std::move(reason),
                .warp = warp().slot,
                .guilty = guilty};
  for (const auto lane : guilty.lanes()) found.threads.push_back({place_of(lane), std::nullopt});
  return found;
}

Culprit StoppedWarp::one_of(LaneMask lanes, std::string reason) const {
  if (lanes.count() == 1) return culprit(lanes, Certainty::inferred, "it is the warp's only thread.");
  auto found = culprit({}, Certainty::unknown, std::move(reason));
  found.candidates = lanes;
  return found;
}

std::string describe_culprit(const Culprit& culprit) {
  if (!culprit.block) return "a thread";
  if (culprit.threads.empty()) {
    return culprit.candidates.count() > 1
               ? fmt::format("one of {} threads of block {}", culprit.candidates.count(), to_string(*culprit.block))
               : "a thread of block " + to_string(*culprit.block);
  }
  const auto& first = culprit.threads[0].place;
  const auto count = culprit.threads.size() - 1 + culprit.further_warps;
  const auto others =
      count > 0 ? fmt::format(" (and {}{})", culprit.further_warps > 0 ? "at least " : "", counted(count, "other"))
                : "";
  return fmt::format("block {} thread {}{}", to_string(first.block), to_string(first.thread), others);
}

void add_guilty(Culprit& culprit, const std::vector<GuiltyThread>& threads) {
  culprit.threads.insert(culprit.threads.end(), threads.begin(), threads.end());
  std::ranges::stable_sort(culprit.threads, {},
                           [](const GuiltyThread& it) { return std::tuple(it.place.block, it.place.thread); });
}

}  // namespace warpsight::faults
