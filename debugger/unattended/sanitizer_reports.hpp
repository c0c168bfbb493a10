#pragma once

#include <string_view>
#include <vector>

#include "debugger/diagnosis/report.hpp"
#include "debugger/toolkit/sources.hpp"
#include "debugger/unattended/sanitizer_xml.hpp"

namespace warpsight {

// One for each instruction that faulted, with all its guilty threads. `log` is compute-sanitizer's text, which alone
// names the nearest allocation. API calls that failed for reasons of their own give none.
std::vector<Report> sanitizer_reports(const std::vector<SanitizerRecord>& records, std::string_view log,
                                      Sources& sources);

}  // namespace warpsight
