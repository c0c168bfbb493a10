#include "debugger/unattended/sanitizer_reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/diagnosis/diagnose.hpp"

namespace warpsight {
namespace {

struct FaultName {
  std::string_view sign;  // In the sanitizer's words, or the runtime's name for the error.
  ReportKind kind;
  std::string_view title;
};

// The first that fits counts.
constexpr auto fault_names = std::to_array<FaultName>({
    {"misaligned", ReportKind::misaligned_address, "Misaligned address"},
    {"stack overflow", ReportKind::stack_overflow, "Stack overflow"},
    {"hardwarestackerror", ReportKind::stack_overflow, "Stack overflow"},
    {"assert", ReportKind::assertion, "Assertion failed"},
    {"trap", ReportKind::trap, "Trap"},
    {"illegal instruction", ReportKind::illegal_instruction, "Illegal instruction"},
    {"__shared__", ReportKind::out_of_range, "Address out of range"},
    {"__local__", ReportKind::out_of_range, "Address out of range"},
    {"__constant__", ReportKind::out_of_range, "Address out of range"},
    {"out-of-range", ReportKind::out_of_range, "Address out of range"},
    {"__global__", ReportKind::illegal_address, "Illegal address"},
    {"illegal address", ReportKind::illegal_address, "Illegal address"},
    {"illegal memory access", ReportKind::illegal_address, "Illegal address"},
});
constexpr FaultName other_fault{"", ReportKind::kernel_error, "Kernel error"};

// The errors with which the runtime says that a kernel has died.
constexpr auto fatal_errors = std::to_array<std::string_view>(
    {"cudaErrorIllegalAddress", "cudaErrorAssert", "cudaErrorHardwareStackError", "cudaErrorIllegalInstruction",
     "cudaErrorMisalignedAddress", "cudaErrorInvalidAddressSpace", "cudaErrorInvalidPc", "cudaErrorLaunchFailure",
     "CUDA_ERROR_ILLEGAL_ADDRESS", "CUDA_ERROR_ASSERT", "CUDA_ERROR_HARDWARE_STACK_ERROR",
     "CUDA_ERROR_ILLEGAL_INSTRUCTION", "CUDA_ERROR_MISALIGNED_ADDRESS", "CUDA_ERROR_INVALID_ADDRESS_SPACE",
     "CUDA_ERROR_INVALID_PC", "CUDA_ERROR_LAUNCH_FAILED"});

Report named_report(const SanitizerRecord& record) {
  auto words = record.text;
  std::ranges::transform(words, words.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto* name = std::ranges::find_if(fault_names, [&](auto& each) { return contains(words, each.sign); });
  if (name == fault_names.end()) name = &other_fault;
  return {.source = "compute-sanitizer", .kind = name->kind, .title = std::string(name->title)};
}

std::optional<MemorySpace> space_named(std::string_view name) {
  if (name == "__global__") return MemorySpace::global;
  if (name == "__shared__") return MemorySpace::shared;
  if (name == "__local__") return MemorySpace::local;
  return name == "__constant__" ? std::optional(MemorySpace::constant) : std::nullopt;
}

// The line before it starts "Address 0x…" up to 12.8, "Access at 0x…" in 12.9, and "Access to 0x…" from 13.0.
// "and is 12 bytes after the nearest allocation at 0x7f9ceac00000 of size 512 bytes"
std::optional<std::string> nearest_allocation(std::string_view log, Address address) {
  const auto at = log.find(fmt::format(" {:#x} is ", address));
  if (at == std::string_view::npos) return std::nullopt;
  const auto lines = split_lines(log.substr(at, 400));
  const auto start = lines.size() > 1 ? lines[1].find("and is ") : std::string_view::npos;
  if (start == std::string_view::npos) return std::nullopt;
  const auto words = lines[1].substr(start + 4);
  // Its distance counts from the allocation's last byte.
  constexpr std::string_view just_past = "is 1 bytes after";
  if (words.starts_with(just_past))
    return fmt::format("The address is just past the end of{}.", words.substr(just_past.size()));
  return fmt::format("The address {}.", words);
}

void add_culprit(const RecordGroup& records, bool exact, Report& report) {
  auto& culprit = report.culprit.emplace(Culprit{.block = records[0]->block});
  if (exact) add_sanitizer_threads(records, report);
  culprit.certainty = culprit.threads.empty() ? Certainty::unknown : Certainty::proven;
  culprit.reason = culprit.threads.empty()           ? "the hardware names only the warp."
                   : records[0]->kind == "Imprecise" ? "the hardware stopped this thread."
                                                     : "compute-sanitizer checked the thread before it acted.";
}

std::string action_of(const SanitizerRecord& record, const Report& report) {
  if (report.kind == ReportKind::trap) return "trapped";
  if (report.kind == ReportKind::assertion) return "failed an assertion";
  if (report.kind == ReportKind::stack_overflow) return "ran out of stack";
  if (!report.access || !report.access->space || !record.size || !record.address) return "raised: " + record.text;
  const auto* const verb = record.direction == "read"    ? "read"
                           : record.direction == "write" ? "wrote"
                                                         : "made an atomic access to";
  return fmt::format("{} {} of {} memory at {:#x}", verb, counted(*record.size, "byte"), name_of(*report.access->space),
                     *record.address);
}

Report device_report(RecordGroup records, std::string_view log, Sources& sources) {
  std::ranges::stable_sort(records, {}, [](auto* record) { return std::pair(record->block, record->thread); });
  const auto& first = *records[0];
  auto report = named_report(first);
  report.frames = first.device_frames;
  if (!first.direction.empty()) report.access = ReportedAccess{space_named(first.space), first.direction, first.size};
  add_sanitizer_launch(first, report);

  // The hardware reports these after the warp has moved on.
  const bool imprecise = first.kind == "Imprecise";
  if (imprecise) {
    if (!report.frames.empty() && !place(report.frames[0]).empty()) {
      report.evidence.push_back(fmt::format("The warp had moved on to {}.", place(report.frames[0])));
      report.frames[0].line.reset();
    }
    report.next_steps.emplace_back("For the exact line, run again without --thorough.");
  }
  add_culprit(records, !imprecise || report.kind == ReportKind::trap || report.kind == ReportKind::assertion, report);
  const auto& guilty = report.culprit->threads;
  const auto who = !guilty.empty() ? fmt::format("block {} thread {}", to_string(guilty[0].place.block),
                                                 to_string(guilty[0].place.thread))
                   : first.block   ? "a thread of block " + to_string(*first.block)
                                   : "a thread";
  report.verdict = who + " " + action_of(first, report);
  if (first.address && first.error != "out of bounds" && first.error != "misaligned") report.message = first.text;
  if (const auto near = first.address ? nearest_allocation(log, *first.address) : std::nullopt) {
    report.evidence.insert(report.evidence.begin(), *near);
  }
  report.source_line = leading_source_line(report.frames, sources);
  return report;
}

// Empty for a record that tells of no fault in a kernel.
std::optional<std::string> faulting_instruction(const SanitizerRecord& record) {
  const bool is_error = record.level.empty() || record.level == "Error" || record.level == "Fatal";
  if (record.kind == "Api" || record.kind == "Hazard" || !is_error) return std::nullopt;
  return record.text + stack_key(record.device_frames);
}

}  // namespace

std::string stack_key(const std::vector<Frame>& frames) {
  std::string key;
  for (const auto& frame : frames) key += fmt::format("\n{} {}", frame.function, place(frame));
  return key;
}

std::vector<RecordGroup> group_records(
    const std::vector<SanitizerRecord>& records,
    const std::function<std::optional<std::string>(const SanitizerRecord&)>& key_of) {
  std::vector<RecordGroup> groups;
  std::map<std::string, std::size_t> positions;
  for (const auto& record : records) {
    const auto key = key_of(record);
    if (!key) continue;
    const auto [position, added] = positions.try_emplace(*key, groups.size());
    if (added) groups.emplace_back();
    groups[position->second].push_back(&record);
  }
  return groups;
}

// nvcc's stub for a launch is named after the kernel, and what follows it is the user's.
void add_sanitizer_launch(const SanitizerRecord& record, Report& report) {
  constexpr std::string_view stub_prefix = "__device_stub_";
  const auto& host = record.host_frames;
  const auto stub = std::ranges::find_if(host, [&](auto& frame) { return frame.function.starts_with(stub_prefix); });
  std::string kernel;
  if (stub != host.end()) {
    const auto mangled = stub->function.substr(stub_prefix.size());
    if (sass::demangle(mangled) != mangled) kernel = sass::demangle(mangled);
  }
  if (kernel.empty() && !report.frames.empty() && report.frames.back().function != "__assertfail") {
    kernel = report.frames.back().function;
  }
  if (!kernel.empty()) report.grid = Grid{.kernel = kernel};

  LaunchSite site{.python_frames = record.python_frames};
  // Under Python the host's frames are the interpreter's.
  for (auto frame = stub == host.end() ? host.begin() : stub + 1; site.python_frames.empty() && frame != host.end();
       ++frame) {
    if (!frame->function.empty()) site.host_frames.push_back(*frame);
    if (frame->function == "main") break;
  }
  if (!site.host_frames.empty() || !site.python_frames.empty()) report.launch_site = std::move(site);
}

void add_sanitizer_threads(const RecordGroup& records, Report& report) {
  auto& threads = report.culprit->threads;
  for (const auto* record : records) {
    if (!record->block || !record->thread) continue;
    const bool repeated = !threads.empty() && threads.back().place.block == record->block &&
                          threads.back().place.thread == record->thread;
    if (!repeated) threads.push_back({{.block = *record->block, .thread = *record->thread}, record->address});
  }
  if (threads.size() > 1)
    report.evidence.push_back(fmt::format("At least {} did the same.", counted(threads.size() - 1, "other thread")));
}

std::vector<Report> sanitizer_reports(const std::vector<SanitizerRecord>& records, std::string_view log,
                                      Sources& sources) {
  std::vector<Report> reports;
  for (auto& group : group_records(records, faulting_instruction)) {
    reports.push_back(device_report(std::move(group), log, sources));
  }

  // A kernel can die with no record but the error that the host gets next.
  for (const auto& record : records) {
    if (record.kind != "Api" || std::ranges::count(fatal_errors, record.error) == 0) continue;
    auto report = named_report(record);
    const bool is_echo = report.kind == other_fault.kind ? !reports.empty()
                                                         : std::ranges::count(reports, report.kind, &Report::kind) > 0;
    if (is_echo) continue;
    report.verdict = "a kernel failed, and compute-sanitizer did not see where";
    report.message = record.text;
    report.next_steps.emplace_back("Run again, with the GPU to itself or without --thorough.");
    reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace warpsight
