#pragma once

// Starts a job under compute-sanitizer, and reads what it found.

#include <optional>
#include <string>
#include <vector>

#include "debugger/machine/machine.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"

namespace warpsight {

// What compute-sanitizer checks, in place of the driver's dumps.
enum class SanitizerCheck { memory, races };

struct SanitizerFindings {
  std::vector<Report> reports;
  std::optional<std::string> failed_call;  // With no report: the first API error of a job that failed.
};

class SanitizerRun {
 public:
  // Its files go in `folder`, on that machine. Fails if there is no compute-sanitizer.
  SanitizerRun(Machine& machine, SanitizerCheck check, const std::string& folder);

  Invocation invocation(const std::vector<std::string>& command) const;
  // Fails if there is no report and the job may have gone unchecked, so that such a run never looks clean.
  SanitizerFindings findings(const ExitStatus& status, Sources& sources) const;

 private:
  Machine& machine_;
  SanitizerCheck check_;
  std::string program_;
  std::string records_path_;
  std::string log_path_;
};

}  // namespace warpsight
