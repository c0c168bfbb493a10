#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/dump/remote_dumps.hpp"
#include "debugger/json/report_json.hpp"
#include "debugger/machine/gpu_processes.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/session/session.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/terminal/progress_bar.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight {
namespace {

class Explain : public Subcommand {
 public:
  Flags flags() override {
    return {{{"--json", "", "Print one JSON object", &json_},
             {"--full", "", "Show every frame, every group and every template argument", &page_.full},
             {"--pid", "PID", "Explain a running process, and leave it running. May be repeated", &pids_}},
            {"DUMP_OR_FOLDER...", "GPU core dumps (plain, .gz, .xz or .zst), or folders to search for them", &inputs_}};
  }

  int run(CommonOptions& options) override {
    if (inputs_.empty() && pids_.empty())
      fail("Name a GPU core dump, a folder of them, or --pid PID. See 'warpsight explain --help'.");
    for (const auto& pid : pids_) explain_process(parse_process_id(pid), options);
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
  void explain_process(int pid, CommonOptions& options) {
    const auto source = fmt::format("process {}", pid);
    Session session({.machine = options.machine(), .source_mappings = options.source_mappings()});
    try {
      session.attach(pid);
      auto& report = reports_.emplace_back(*session.explain());
      report.source = source;
      report.next_steps.push_back(fmt::format("Look around: {} attach {}", options.command(), pid));
    } catch (const Error& error) {
      errors_.push_back({source, error.what()});
    }
    session.close();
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
    ProgressBar progress(dumps.size());
    for (const auto& path : dumps) {
      progress.show(reports_.size() + errors_.size(), path.filename().string());
      if (sources_folder != path.parent_path()) {
        sources_folder = path.parent_path();
        sources.emplace(options.machine(), options.source_mappings());
        if (!sources_folder->empty()) sources->add_folder(sources_folder->string());
      }
      try {
        auto report = diagnose(*remote::open_dump_on(*options.machine(), path), disassembler, *sources);
        report.source = path.string();
        // A pipe can't be read again.
        if (std::error_code far; !is_fifo(path, far)) {
          report.next_steps.push_back(fmt::format("Look around: {} {}", options.command(), shell_quote(report.source)));
        }
        reports_.push_back(std::move(report));
      } catch (const std::exception& error) {
        const std::string message = error.what();
        errors_.push_back(
            {path.string(), message.starts_with(path.string()) ? message : path.string() + ": " + message});
      }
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
