#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/dump/remote_dumps.hpp"
#include "debugger/evidence/saved_process.hpp"
#include "debugger/json/report_json.hpp"
#include "debugger/machine/gpu_processes.hpp"
#include "debugger/nan/nan_search.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/unattended/running_job.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/terminal/progress_bar.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight {
namespace {

class Explain : public Subcommand {
 public:
  Flags flags() override {
    return {
        {{"--json", "", "Print one JSON object", &json_},
         {"--full", "", "Show every frame, every group and every template argument", &page_.full},
         {"--pid", "PID", "Explain a running process or a launcher's ranks, and leave them. May be repeated", &pids_}},
        {"DUMP_OR_FOLDER...", "GPU core dumps (plain, .gz, .xz or .zst), or folders to search for them", &inputs_}};
  }

  int run(CommonOptions& options) override {
    if (inputs_.empty() && pids_.empty())
      fail("Name a GPU core dump, a folder of them, or --pid PID. See 'warpsight explain --help'.");
    if (!pids_.empty()) explain_running_job(options);
    std::erase_if(inputs_, [&](const std::string& input) { return explain_nan(input, options); });
    explain_dumps(list_dumps(*options.machine()), options);
    if (json_) {
      print_raw(reports_document(reports_, errors_));
    } else if (!reports_.empty()) {
      print(reports_.size() == 1 ? report_text(reports_.front(), page_) : clustered_text(reports_, page_));
    }
    for (const auto& error : errors_) print_error(error.message);
    return errors_.empty() ? exit_done : exit_bad_input;
  }

 private:
  void explain_running_job(CommonOptions& options) {
    std::vector<int> processes;
    std::ranges::transform(pids_, std::back_inserter(processes), parse_process_id);
    auto found =
        explain_processes({.machine = options.machine(), .source_mappings = options.source_mappings()}, processes);
    for (auto& report : found.reports) {
      const auto pid = report.processes.empty() ? std::string(split(report.source, ' ').back())
                                                : std::to_string(report.processes.front().pid);
      report.next_steps.push_back(fmt::format("Look around: {} attach {}", options.command(), pid));
      reports_.push_back(std::move(report));
    }
    for (const auto& [pid, problem] : found.problems) errors_.push_back({fmt::format("process {}", pid), problem});
  }

  // False if it is no evidence from `run --nan`.
  bool explain_nan(const std::string& path, CommonOptions& options) {
    if (!nan::is_evidence(path)) return false;
    sass::Disassembler disassembler(options.machine());
    Sources sources(options.machine(), options.source_mappings());
    try {
      reports_.push_back(nan::explain_evidence(read_file(path), disassembler, sources));
      reports_.back().source = path;
    } catch (const Error& error) {
      errors_.push_back({path, fmt::format("{}: {}", path, error.what())});
    }
    return true;
  }

  std::vector<Path> list_dumps(Machine& machine) {
    std::vector<Path> dumps;
    for (const auto& input : inputs_) {
      auto found = remote::find_dumps_on(machine, input);
      std::ranges::move(found.dumps, std::back_inserter(dumps));
      for (const auto& [folder, message] : found.problems) errors_.push_back({folder.string(), message});
    }
    return dumps;
  }

  void explain_dumps(const std::vector<Path>& dumps, CommonOptions& options) {
    sass::Disassembler disassembler(options.machine());
    std::optional<Sources> sources;
    std::optional<Path> sources_folder;
    SavedJobs jobs;
    std::map<std::string, std::string> next_steps;  // By source.
    ProgressBar progress(dumps.size());
    for (const auto& path : dumps) {
      progress.show(reports_.size() + errors_.size(), path.filename().string());
      if (sources_folder != path.parent_path()) {
        sources_folder = path.parent_path();
        sources.emplace(options.machine(), options.source_mappings());
        if (!sources_folder->empty()) sources->add_folder(sources_folder->string());
      }
      try {
        if (path.extension() == evidence_extension) {
          jobs.add(read_evidence_file(*options.machine(), path), std::nullopt, path.string());
          continue;
        }
        const auto dump = remote::open_dump_on(*options.machine(), path, IfTruncated::recover);
        auto [report, evidence] = diagnose_saved(*dump, disassembler, *sources);
        report.source = path.string();
        // A pipe can't be read again, and cuda-gdb can't open a truncated dump.
        if (std::error_code far; !is_fifo(path, far) && !dump->is_partial()) {
          next_steps[report.source] = fmt::format("Look around: {} {}", options.command(), shell_quote(report.source));
        }
        evidence.processes.empty() ? reports_.push_back(std::move(report))
                                   : jobs.add(evidence, std::move(report), path.string());
      } catch (const std::exception& error) {
        const std::string message = error.what();
        errors_.push_back(
            {path.string(), message.starts_with(path.string()) ? message : path.string() + ": " + message});
      }
    }
    std::ranges::move(jobs.diagnose(), std::back_inserter(reports_));
    for (auto& report : reports_) {
      if (next_steps.contains(report.source)) report.next_steps.push_back(next_steps[report.source]);
    }
  }

  bool json_ = false;
  ReportPage page_;
  std::vector<std::string> inputs_;
  std::vector<std::string> pids_;
  std::vector<Report> reports_;
  std::vector<InputError> errors_;
};

}  // namespace

std::unique_ptr<Subcommand> make_explain() { return std::make_unique<Explain>(); }

}  // namespace warpsight
