#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "debugger/diagnosis/report.hpp"
#include "ui_tty/views/styled_text.hpp"

namespace warpsight {

constexpr std::size_t report_width = 110;

// Verdict, place, evidence, next step. Sentences are wrapped to `width`; the verdict, code and commands are not.
StyledText report_text(const Report& report, std::size_t width = report_width);

// One element of "reports".
nlohmann::ordered_json report_json(const Report& report);

// An input that couldn't be read.
struct InputError {
  std::string source;
  std::string message;
};

// The whole of `explain --json` or of a --report file, ending in a newline.
std::string reports_document(const std::vector<Report>& reports, const std::vector<InputError>& errors = {});

// Each cause once, the commonest first.
StyledText clustered_text(const std::vector<Report>& reports);

}  // namespace warpsight
