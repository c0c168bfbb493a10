#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"
#include "debugger/unattended/sanitizer_xml.hpp"

namespace warpsight {

// One for each instruction that faulted, with all its guilty threads. `log` is compute-sanitizer's text, which alone
// names the nearest allocation. API calls that failed for reasons of their own give none.
std::vector<Report> sanitizer_reports(const std::vector<SanitizerRecord>& records, std::string_view log,
                                      Sources& sources);

// The records that have the same key, in the order in which each key is first met. Those with no key are left out.
using RecordGroup = std::vector<const SanitizerRecord*>;
std::vector<RecordGroup> group_records(const std::vector<SanitizerRecord>& records,
                                       const std::function<std::optional<std::string>(const SanitizerRecord&)>& key_of);
// Equal for stacks that have the same functions and lines.
std::string stack_key(const std::vector<Frame>& frames);

// The kernel, and who launched it. The report must have its frames.
void add_sanitizer_launch(const SanitizerRecord& record, Report& report);
// Gives the report's culprit these records' threads, once each. The records are in the order of their threads.
void add_sanitizer_threads(const RecordGroup& records, Report& report);

}  // namespace warpsight
