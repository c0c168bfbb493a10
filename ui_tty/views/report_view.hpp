#pragma once

#include <string>
#include <vector>

#include "debugger/model/report.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

constexpr std::size_t report_width = 110;

// Verdict, place, evidence, next step. Sentences are wrapped to `width`; the verdict, code and commands are not.
StyledText report_text(const Report& report, std::size_t width = report_width);

// Each cause once, the commonest first.
StyledText clustered_text(const std::vector<Report>& reports);

}  // namespace warpsight
