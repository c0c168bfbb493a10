#include "debugger/unattended/run.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/json/report_json.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight {
namespace {

constexpr int exit_gpu_failure = 70;
constexpr int exit_own_failure = 125;

void say_aside(const std::string& text) { print_aside(styled("warpsight: " + text, Style::muted)); }

bool errors_join_output() {
  struct stat output{};
  struct stat errors{};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 && output.st_dev == errors.st_dev &&
         output.st_ino == errors.st_ino;
}

// Before the job, which may take hours.
void require_writable(std::string_view flag, const Path& file) {
  std::error_code ignored;
  if (file.empty()) return;
  if (is_directory(file, ignored)) fail("{} takes a file, and {} is a folder.", flag, file.string());
  const bool special = exists(file, ignored) && !is_regular_file(file, ignored);
  const Path place = special ? file : file.has_parent_path() ? file.parent_path() / "." : ".";
  if (access(place.c_str(), W_OK) != 0) fail_with_errno(fmt::format("{} can't write {}", flag, file.string()));
}

class Run : public Subcommand {
 public:
  Flags flags() override {
    return {
        {{"--hang-after", "DURATION", "End the job once one launch has hung this long: 30s, 5m", &hang_after_},
         {"--report", "FILE", "Also write the reports as JSON", &report_},
         {"--dump", "FILE", "Keep the dump here, and not in warpsight.PID.core", &dump_},
         {"--error-exitcode", "CODE", "Exit with this, not 70, after a GPU fault or hang", &gpu_failure_code_},
         {"--thorough", "", "Check every memory access with compute-sanitizer: slow, but misses less", &thorough_},
         {"--races", "", "Look for races on shared memory, as a missing __syncthreads() leaves. Slow too", &races_}},
        {"-- COMMAND...", "The program and its arguments", &command_, true}};
  }

  int run(CommonOptions& options) override {
    const auto outcome = run_unattended(request(options));
    std::vector<InputError> errors;
    errors.reserve(outcome.unread.size());
    for (const auto& [source, message] : outcome.unread) errors.push_back({source, message});
    show(outcome);
    if (!report_.empty()) write_file_atomically(report_, reports_document(outcome.reports, errors));
    return outcome.gpu_failed() ? gpu_failure_code_ : outcome.status.shell_code();
  }

  int error_code() const override { return exit_own_failure; }

 private:
  std::optional<SanitizerCheck> check() const {
    if (races_) return SanitizerCheck::races;
    return thorough_ ? std::optional(SanitizerCheck::memory) : std::nullopt;
  }

  std::string why_no_proof() const {
    if (races_)
      return "compute-sanitizer saw no race. That is no proof: it checks only shared memory, and only the paths that "
             "this run took.";
    if (thorough_)
      return "compute-sanitizer saw no GPU fault. That is no proof: it can't see an overrun that stays inside an "
             "allocation, and races need --races.";
    return "No GPU fault was seen. That is no proof: with dumps on, a bad store at the very end of a kernel can "
           "vanish, so a job that fails alone can pass here. --thorough catches it.";
  }

  RunRequest request(CommonOptions& options) const {
    if (command_.empty()) fail("Name a command, as in 'warpsight run -- python train.py'.");
    if (gpu_failure_code_ < 0 || gpu_failure_code_ > 255) fail("--error-exitcode takes a number from 0 to 255.");
    if (thorough_ && races_) fail("--thorough can't go with --races: compute-sanitizer makes one check at a time.");
    if (check() && !hang_after_.empty()) {
      fail("--hang-after can't go with {}: cuda-gdb can't attach under compute-sanitizer. Use one at a time.",
           races_ ? "--races" : "--thorough");
    }
    const auto hang_after = hang_after_.empty() ? std::nullopt : std::optional(parse_duration(hang_after_));
    if (hang_after <= Duration::zero() && hang_after) fail("--hang-after takes a duration above 0, such as 30s.");
    require_writable("--report", report_);
    require_writable("--dump", dump_);
    if (thorough_ && !dump_.empty()) say_aside("--thorough stops a fault before it happens, so there will be no dump.");
    if (races_ && !dump_.empty()) say_aside("--races leaves no dump.");
    return {{options.machine(), options.source_mappings()}, command_, hang_after, check(), dump_, say_aside};
  }

  void show(const RunOutcome& outcome) const {
    for (const auto& fault : outcome.unread) print_error(fault.message);
    if (!outcome.reports.empty()) {
      show_reports(outcome.reports);
    } else if (outcome.status.success() && outcome.unread.empty()) {
      say_aside(why_no_proof());
    }
  }

  void show_reports(const std::vector<Report>& reports) const {
    StyledText text{{}};
    if (reports.size() > 1 && !check()) {
      append(text, clustered_text(reports));
    } else {
      for (const auto& report : reports) {
        if (text.size() > 1) text.emplace_back();
        append(text, report_text(report));
      }
    }
    try {
      print(text);
      // Standard output may be the job's data, which nobody reads.
      if (!errors_join_output()) say_aside(fmt::format("{}: {}", reports[0].title, reports[0].verdict));
    } catch (const Error&) {
      print_aside(text);
    }
  }

  std::vector<std::string> command_;
  std::string hang_after_;
  std::string report_;
  std::string dump_;
  int gpu_failure_code_ = exit_gpu_failure;
  bool thorough_ = false;
  bool races_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> make_run() { return std::make_unique<Run>(); }

}  // namespace warpsight
