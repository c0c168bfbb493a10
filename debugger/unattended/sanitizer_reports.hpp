#pragma once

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

// The kernel, and who launched it. The report must have its frames.
void add_sanitizer_launch(const SanitizerRecord& record, Report& report);
// Gives the report's culprit these records' threads, once each. The records are in the order of their threads.
void add_sanitizer_threads(const std::vector<const SanitizerRecord*>& records, Report& report);

}  // namespace warpsight
