#pragma once

#include <string_view>
#include <vector>

#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"
#include "debugger/unattended/sanitizer_xml.hpp"

namespace warpsight {

// From racecheck's records: one for each pair of lines that race, in the order met. `log` is its text output.
std::vector<Report> race_reports(const std::vector<SanitizerRecord>& records, std::string_view log, Sources& sources);

}  // namespace warpsight
