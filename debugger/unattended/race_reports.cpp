#include "debugger/unattended/race_reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/diagnosis/wording/advice.hpp"
#include "debugger/unattended/sanitizer_reports.hpp"

namespace warpsight {
namespace {

// Which of the two came first changes from run to run, so the reader leads, or else the later line.
SanitizerRecord in_steady_order(SanitizerRecord record) {
  auto& rival = *record.rival;
  const auto rank = [](const std::string& direction, const std::vector<Frame>& frames, ThreadIndex thread) {
    return std::tuple(direction == "read", frames.empty() ? 0 : frames.back().line.value_or(0), thread);
  };
  if (rank(rival.direction, rival.frames, rival.thread) >
      rank(record.direction, record.device_frames, *record.thread)) {
    std::swap(rival.direction, record.direction);
    std::swap(rival.frames, record.device_frames);
    std::swap(rival.thread, *record.thread);
  }
  return record;
}

std::string lines_that_race(const SanitizerRecord& record) {
  return record.direction + stack_key(record.device_frames) + "\n" + stack_key(record.rival->frames);
}

// Only the log says so: "Warning: (Warp Level Programming) Potential RAW hazard detected at __shared__ 0x404 in block"
bool is_within_a_warp(const SanitizerRecord& record, std::string_view log) {
  const auto ending =
      fmt::format("{} at __shared__ {:#x} in block {}", record.text, *record.address, to_string(*record.block));
  const auto at = log.find(ending);
  return at != std::string_view::npos && trim(log.substr(0, at)).ends_with("(Warp Level Programming)");
}

std::string cure_for(const SanitizerRecord& record, std::string_view log) {
  if (record.direction == record.rival->direction && record.device_frames == record.rival->frames)
    return "Let only one thread write each address, or use an atomic.";
  if (is_within_a_warp(record, log))
    return "The two are lanes of one warp, which need not run in step: put a __syncwarp() between the accesses.";
  return "Put a __syncthreads() between the accesses, where every thread of the block reaches it.";
}

std::string_view past_tense(std::string_view direction) { return direction == "read" ? "read" : "wrote"; }

Report race_report(RecordGroup records, std::string_view log, Sources& sources) {
  std::ranges::stable_sort(records, {},
                           [](auto* record) { return std::tie(record->block, record->thread, record->address); });
  const auto& first = *records[0];
  Report report{
      .source = "compute-sanitizer",
      .kind = ReportKind::race,
      .title = "Race",
      .verdict = fmt::format("block {} thread {} {} shared memory at {:#x}, which thread {} {}",
                             to_string(*first.block), to_string(*first.thread), past_tense(first.direction),
                             *first.address, to_string(first.rival->thread), past_tense(first.rival->direction)),
      .frames = first.device_frames,
      .source_line = leading_source_line(first.device_frames, sources),
      .access = ReportedAccess{MemorySpace::shared, first.direction},
      .culprit = Culprit{.block = first.block,
                         .certainty = Certainty::inferred,
                         .reason = "compute-sanitizer saw no barrier between the two. It can't see an order that flags "
                                   "or atomics give."},
      .rival = first.rival};
  report.rival->source_line = leading_source_line(report.rival->frames, sources);
  add_sanitizer_launch(first, report);
  add_sanitizer_threads(records, report);
  if (std::ranges::all_of(report.frames, [](const Frame& frame) { return place(frame).empty(); }))
    report.missing.push_back(advice_for_lines(report.grid ? report.grid->kernel : ""));
  report.next_steps.push_back(cure_for(first, log));
  return report;
}

}  // namespace

std::vector<Report> race_reports(const std::vector<SanitizerRecord>& records, std::string_view log, Sources& sources) {
  std::vector<SanitizerRecord> hazards;
  for (const auto& record : records) {
    if (record.rival && record.block && record.thread && record.address) hazards.push_back(in_steady_order(record));
  }
  std::vector<Report> reports;
  for (auto& group : group_records(hazards, lines_that_race)) {
    reports.push_back(race_report(std::move(group), log, sources));
  }
  return reports;
}

}  // namespace warpsight
