#pragma once

#include <string>
#include <vector>

#include "debugger/model/report.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

constexpr std::size_t report_width = 110;
constexpr std::size_t widest_report_line = 160;

struct ReportPage {
  std::size_t width =
      report_width;   // Sentences are wrapped to it. The verdict and code may take up to widest_report_line.
  bool full = false;  // Show every frame, every group and every template argument.
};

// Verdict, place, evidence, next step.
StyledText report_text(const Report& report, ReportPage page = {});
StyledText report_text(const Report& report, std::size_t width);

// Each cause once, the commonest first.
StyledText clustered_text(const std::vector<Report>& reports, ReportPage page = {});

}  // namespace warpsight
