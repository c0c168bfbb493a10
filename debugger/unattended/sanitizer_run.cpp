#include "debugger/unattended/sanitizer_run.hpp"

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "debugger/machine/relay.hpp"
#include "debugger/unattended/race_reports.hpp"
#include "debugger/unattended/sanitizer_reports.hpp"

namespace warpsight {
namespace {

constexpr std::size_t most_sanitizer_records = 1000;

// After any of these the job may have run unchecked, or not at all.
void refuse_sanitizer_trouble(const std::optional<std::string>& log, const ExitStatus& status) {
  if (!log) fail("compute-sanitizer {} before it started the job.", status.describe());
  for (const auto line : split_lines(*log)) {
    // It says this of a job that a signal killed, and may still exit with 0.
    if (contains(line, "process didn't terminate successfully")) {
      if (!status.success()) continue;
      fail("A signal killed the job under compute-sanitizer{}",
           contains(*log, "before first instrumented API call")
               ? ", before any CUDA call. That is what happens where there is no NVIDIA driver: try 'warpsight doctor'."
               : ", and no GPU fault was seen. Run it in the debugger to see where.");
    }
    for (const std::string_view mark : {"========= Error: ", "========= Internal Sanitizer Error: "}) {
      if (!line.starts_with(mark)) continue;
      fail("compute-sanitizer could not check the job, which {}: {}", status.describe(), line.substr(mark.size()));
    }
  }
}

}  // namespace

SanitizerRun::SanitizerRun(Machine& machine, SanitizerCheck check, const std::string& folder)
    : machine_(machine),
      check_(check),
      program_(machine.require_tool("compute-sanitizer")),
      records_path_(folder + "/records.xml"),
      log_path_(folder + "/records.log") {
  // compute-sanitizer reads % in a path as the start of a code.
  if (contains(folder, "%")) fail("TMPDIR must not hold a % sign: {}", folder);
}

Invocation SanitizerRun::invocation(const std::vector<std::string>& command) const {
  require_program(machine_, command.at(0));
  std::vector<std::string> words{program_, "--xml"};
  // 12.2 wants a value after --xml, and later releases would take one for the program.
  if (contains(machine_.run({{program_, "--help"}}).output, "--xml arg")) words.emplace_back("yes");
  words.insert(words.end(),
               {"--save", records_path_, "--log-file", log_path_, "--target-processes", "all", "--require-cuda-init",
                "no", "--launch-timeout", "0", "--print-limit", std::to_string(most_sanitizer_records)});
  if (check_ == SanitizerCheck::races)
    words.insert(words.end(), {"--tool", "racecheck", "--racecheck-report", "hazard"});
  words.insert(words.end(), command.begin(), command.end());
  return {std::move(words), {{"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "0"}}};
}

SanitizerFindings SanitizerRun::findings(const ExitStatus& status, Sources& sources) const {
  const auto log = machine_.read_file(log_path_, default_file_limit);
  const auto records = parse_sanitizer_xml(machine_.read_file(records_path_, default_file_limit).value_or(""));
  const bool stopped_recording = records.size() >= most_sanitizer_records;
  const std::string_view log_text = log ? std::string_view(*log) : "";
  SanitizerFindings found{sanitizer_reports(records, log_text, sources)};
  std::ranges::move(race_reports(records, log_text, sources), std::back_inserter(found.reports));
  if (!found.reports.empty()) {
    if (check_ == SanitizerCheck::races && stopped_recording) {
      found.reports.back().missing.push_back(fmt::format(
          "Only the first {} bytes that raced were recorded, so other races may show once these are mended.",
          with_commas(records.size())));
    }
    return found;
  }
  refuse_sanitizer_trouble(log, status);
  if (stopped_recording) {
    fail("compute-sanitizer stopped recording after {} failed API calls, so it may have missed a fault. The first: {}",
         records.size(), records[0].text);
  }
  if (!records.empty() && !status.success()) found.failed_call = records[0].text;
  return found;
}

}  // namespace warpsight
