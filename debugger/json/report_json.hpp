#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "debugger/model/report.hpp"

namespace warpsight {

// One element of "reports".
nlohmann::ordered_json report_json(const Report& report);
nlohmann::ordered_json frame_json(const Frame& frame);

// An input that couldn't be read.
struct InputError {
  std::string source;
  std::string message;
};

// The whole of `explain --json` or of a --report file, ending in a newline.
std::string reports_document(const std::vector<Report>& reports, const std::vector<InputError>& errors = {});

}  // namespace warpsight
