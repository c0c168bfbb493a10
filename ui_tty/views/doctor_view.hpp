#pragma once

#include <string>

#include "debugger/doctor/doctor.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

StyledText finding_text(const doctor::Finding& finding);
// What works and what doesn't.
StyledText checkup_summary(const doctor::Checkup& checkup);
std::string checkup_document(const doctor::Checkup& checkup);

}  // namespace warpsight
