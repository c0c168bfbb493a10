#include "debugger/unattended/run.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/subcommands/interactive.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/diagnosis/clusters.hpp"
#include "debugger/json/report_json.hpp"
#include "debugger/scenario/journal.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/terminal/progress_bar.hpp"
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

// How long a dump will be isn't known beforehand, so this counts bytes.
void show_dump_progress(int process, std::optional<std::uint64_t> bytes) {
  show_status(bytes ? fmt::format("warpsight: writing the dump of process {}: {}", process, byte_size(*bytes)) : "");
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
    Flags flags{
        {{"--hang-after", "DURATION", "End the job once it has hung this long: 30s, 5m", &hang_after_},
         {"--report", "FILE", "Also write the reports as JSON", &report_},
         {"--full", "", "Show every frame, every group and every template argument", &page_.full},
         {"--dump", "FILE", "Keep the dump here, and not in warpsight.PID.core", &dump_},
         {"--no-dump", "", "Report, and end the job without waiting for a dump", &no_dump_},
         {"--debug", "", "At a fault, a hang or a NaN, open the console on that process", &debug_},
         {"--no-history", "", "Put no library into the job. Faults are then read from the driver's dumps",
          &no_history_},
         {"--driver-dumps", "", "Read faults from the driver's dumps, and attach no debugger for them", &driver_dumps_},
         {"--error-exitcode", "CODE", "Exit with this, not 70, after a GPU fault or hang", &gpu_failure_code_},
         {"--nan", "", "Report the first NaN that a kernel stores, and where it was made", &nan_},
         {"--nan-skip", "KERNEL", "With --nan, pass over kernels with this in their name. May be repeated",
          &nan_skipped_},
         {"--nan-from", "LAUNCH", "With --nan, begin at this launch, counted from 1", &nan_from_},
         {"--thorough", "", "Check every memory access with compute-sanitizer: slow, but misses less", &thorough_},
         {"--races", "", "Look for races on shared memory, as a missing __syncthreads() leaves. Slow too", &races_}},
        {"-- COMMAND...", "The program and its arguments", &command_, true}};
    console_.declare(flags);
    return flags;
  }

  int run(CommonOptions& options) override {
    check_flags();
    const auto outcome = run_unattended(request(options));
    for (const auto& fault : outcome.unread) print_error(fault.message);
    if (!outcome.gpu_failed() && outcome.status.success()) say_aside(why_no_proof());
    write_report_file(outcome);
    return outcome.gpu_failed() ? gpu_failure_code_ : outcome.status.shell_code();
  }

  int error_code() const override { return exit_own_failure; }

 private:
  std::optional<SanitizerCheck> check() const {
    if (races_) return SanitizerCheck::races;
    return thorough_ ? std::optional(SanitizerCheck::memory) : std::nullopt;
  }

  std::string why_no_proof() const {
    if (nan_) return "No kernel was seen to store a NaN that it had computed with.";
    if (races_)
      return "compute-sanitizer saw no race. That is no proof: it checks only shared memory, and only the paths that "
             "this run took.";
    if (thorough_)
      return "compute-sanitizer saw no GPU fault. That is no proof: it can't see an overrun that stays inside an "
             "allocation, and races need --races.";
    return "No GPU fault was seen. That is no proof: under 'run', a bad store at the very end of a kernel can "
           "vanish, so a job that fails alone can pass here. --thorough catches it.";
  }

  std::optional<nan::NanOptions> nan_options() const {
    if (!nan_ && (!nan_skipped_.empty() || !nan_from_.empty())) fail("--nan-skip and --nan-from need --nan.");
    if (!nan_) return std::nullopt;
    if (check())
      fail("--nan can't go with {}: a job can have one such tool at a time.", races_ ? "--races" : "--thorough");
    if (!hang_after_.empty() || driver_dumps_) {
      fail("--nan can't go with {}: under it there is neither a debugger nor a dump.",
           driver_dumps_ ? "--driver-dumps" : "--hang-after");
    }
    if (std::ranges::count(nan_skipped_, "") != 0) fail("--nan-skip takes part of a kernel's name.");
    const auto first = nan_from_.empty() ? 1 : parse_unsigned(nan_from_).value_or(0);
    if (first == 0) fail("--nan-from takes the number of a launch, from 1.");
    return nan::NanOptions{nan_skipped_, first};
  }

  void check_flags() const {
    if (command_.empty()) fail("Name a command, as in 'warpsight run -- python train.py'.");
    if (gpu_failure_code_ < 0 || gpu_failure_code_ > 255) fail("--error-exitcode takes a number from 0 to 255.");
    if (thorough_ && races_) fail("--thorough can't go with --races: compute-sanitizer makes one check at a time.");
    if (check() && !hang_after_.empty()) {
      fail("--hang-after can't go with {}: cuda-gdb can't attach under compute-sanitizer. Use one at a time.",
           races_ ? "--races" : "--thorough");
    }
    if (!hang_after_.empty() && parse_duration(hang_after_) <= Duration::zero()) {
      fail("--hang-after takes a duration above 0, such as 30s.");
    }
    if (no_dump_ && !dump_.empty()) fail("--no-dump can't go with --dump.");
    if (check() && (debug_ || driver_dumps_)) {
      fail("{} can't go with {}, under which there is neither a debugger nor a dump.",
           debug_ ? "--debug" : "--driver-dumps", races_ ? "--races" : "--thorough");
    }
    if (console_.any_given() && !debug_)
      fail("-ex, -x, --batch, --json and --plain need --debug. For JSON, use --report FILE.");
    require_writable("--report", report_);
    require_writable("--dump", dump_);
    if (thorough_ && !dump_.empty()) say_aside("--thorough stops a fault before it happens, so there will be no dump.");
    if (races_ && !dump_.empty()) say_aside("--races leaves no dump.");
  }

  RunRequest request(CommonOptions& options) {
    RunRequest wanted{
        .debugger = {options.machine(), options.source_mappings()},
        .command = command_,
        .own_command = options.command(),
        .hang_after = hang_after_.empty() ? std::nullopt : std::optional(parse_duration(hang_after_)),
        .check = check(),
        .nan = nan_options(),
        .dump = dump_,
        .keeps_dumps = !no_dump_,
        .keeps_history = !no_history_,
        .uses_driver_dumps = driver_dumps_,
        .notice = say_aside,
        .reported = [this](const RunOutcome& so_far, std::size_t first_new) { show_new(so_far, first_new); },
        .dump_progress = show_dump_progress};
    if (debug_) wanted.debug = [this](Session& session) { open_console(session); };
    return wanted;
  }

  void open_console(Session& session) const {
    Interpreter interpreter(session);
    scenario::add_save_scenario(interpreter);
    try {
      // This puts the focus on the threads that hang.
      if (std::holds_alternative<GpuFocus>(session.focus())) session.explain();
      console_.run(interpreter, [&] { return interpreter.show_state(); });
    } catch (const Error& error) {
      print_error(error.what());
    }
  }

  void write_report_file(const RunOutcome& outcome) const {
    if (report_.empty()) return;
    std::vector<InputError> errors;
    errors.reserve(outcome.unread.size());
    for (const auto& [source, message] : outcome.unread) errors.push_back({source, message});
    write_file_atomically(report_, reports_document(outcome.reports, errors));
  }

  // Ranks that fail of one cause do so moments apart, and the cause is shown once.
  void show_new(const RunOutcome& so_far, std::size_t first_new) const {
    std::vector<Report> fresh;
    for (const auto& cluster : cluster_reports(so_far.reports)) {
      const auto& first = so_far.reports[cluster.reports.front()];
      const bool is_known = cluster.reports.front() < first_new && first.grid;
      for (const auto at : cluster.reports) {
        if (at >= first_new && !is_known) fresh.push_back(so_far.reports[at]);
        if (at >= first_new && is_known) {
          say_aside(fmt::format("The same in {}: {}", so_far.reports[at].source, so_far.reports[at].verdict));
        }
      }
    }
    if (!fresh.empty()) show_reports(check() ? so_far.reports : fresh);
    // We may be killed while the dump is written. A pipe or a device gets one document only.
    if (std::error_code absent; exists(Path(report_), absent) && !is_regular_file(Path(report_), absent)) return;
    try {
      write_report_file(so_far);
    } catch (const Error&) {
      return;  // It is written again at the end, which reports a failure.
    }
  }

  void show_reports(const std::vector<Report>& reports) const {
    StyledText text{{}};
    if (reports.size() > 1 && !check()) {
      append(text, clustered_text(reports, page_));
    } else {
      for (const auto& report : reports) {
        if (text.size() > 1) text.emplace_back();
        append(text, report_text(report, page_));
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
  bool nan_ = false;
  std::vector<std::string> nan_skipped_;
  std::string nan_from_;
  bool thorough_ = false;
  bool races_ = false;
  bool no_dump_ = false;
  bool debug_ = false;
  bool no_history_ = false;
  bool driver_dumps_ = false;
  ReportPage page_;
  InteractiveOptions console_;
};

}  // namespace

std::unique_ptr<Subcommand> make_run() { return std::make_unique<Run>(); }

}  // namespace warpsight
