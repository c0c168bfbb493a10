#pragma once

#include <string>
#include <vector>

#include "debugger/scenario/suite.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

// "FILE:LINE: message", one for each.
StyledText mistakes_text(const scenario::Outcome& outcome);
// File, line, expected and actual, the source around the stop, and the end of the program's output.
StyledText failure_text(const scenario::Outcome& outcome);
// A scenario's verdict, and its failure if it has one.
StyledText outcome_text(const scenario::Outcome& outcome);
// "5 passed, 1 failed, 2 skipped"
StyledText tally_text(const std::vector<scenario::Outcome>& outcomes);

// Valid XML 1.0, whatever bytes the outcomes hold.
std::string junit_document(const std::vector<scenario::Outcome>& outcomes);

}  // namespace warpsight
