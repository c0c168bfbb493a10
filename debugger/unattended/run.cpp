#include "debugger/unattended/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/machine/fetch.hpp"
#include "debugger/machine/relay.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/unattended/hang_watch.hpp"
#include "debugger/unattended/python_stack.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

// Leaving out global memory alone makes the driver write a truncated file.
constexpr std::string_view light_dump_flags = "skip_global_memory,skip_constbank_memory";

class UnattendedRun {
 public:
  explicit UnattendedRun(const RunRequest& request)
      : request_(request), machine_(*request.debugger.machine), scratch_(machine_.make_scratch()) {}

  RunOutcome run() {
    if (request_.hang_after) machine_.require_tool("cuda-gdb");
    std::optional<SanitizerRun> sanitizer;
    if (request_.check) sanitizer.emplace(machine_, *request_.check, scratch_->path());
    const auto invocation = sanitizer ? sanitizer->invocation(request_.command) : with_dumps();
    job_ = machine_.is_local() ? start_local_job(invocation) : start_relayed_job(request_.debugger.machine, invocation);
    auto live = request_.hang_after ? watch_job() : std::map<int, Report>();
    if (live.empty()) {
      job_->exited().get();
      await_dumps();
    }
    job_->end();
    outcome_.status = job_->exited().get();
    sanitizer ? read_sanitizer(*sanitizer) : read_dumps(std::move(live));
    return std::move(outcome_);
  }

 private:
  std::string in_scratch(std::string_view name) const { return fmt::format("{}/{}", scratch_->path(), name); }

  // The driver reads % in a path as the start of a code.
  std::string as_pattern(std::string_view name) const {
    if (contains(scratch_->path(), "%")) fail("TMPDIR must not hold a % sign: {}", scratch_->path());
    return in_scratch(name);
  }

  std::string variable(const std::string& name) const {
    if (!machine_.is_local()) return machine_.run({{"sh", "-c", "printf %s \"$" + name + "\""}}).output;
    return environment_variable(name);
  }

  Invocation with_dumps() {
    // The user may want fuller dumps. But after skip_abort the driver tells the program that all went well.
    std::vector<std::string> flags;
    const auto chosen = variable("CUDA_COREDUMP_GENERATION_FLAGS");
    for (const auto flag : split(chosen.empty() ? light_dump_flags : chosen, ',')) {
      if (flag != "skip_abort") flags.emplace_back(flag);
    }
    if (contains(chosen, "skip_global_memory") && !contains(chosen, "skip_constbank_memory")) {
      flags.emplace_back("skip_constbank_memory");
    }
    install_python_hook(*scratch_);
    const auto python_path = variable("PYTHONPATH");
    Invocation invocation{
        request_.command,
        {{"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1"},
         {"CUDA_COREDUMP_FILE", as_pattern("dump.%p")},
         {"CUDA_COREDUMP_GENERATION_FLAGS", flags.empty() ? std::string(light_dump_flags) : join(flags, ",")},
         {"PYTHONPATH", scratch_->path() + (python_path.empty() ? "" : ":" + python_path)}}};
    if (request_.hang_after && machine_.is_local()) {
      invocation.environment.emplace_back("WARPSIGHT_TRACER", std::to_string(getpid()));
    }
    return invocation;
  }

  // Nothing that goes wrong with the watch may cost the user the job.
  std::map<int, Report> watch_job() {
    std::map<int, Report> reports;
    try {
      reports = watch_for_hangs(*job_, request_, in_scratch("dump."));
    } catch (const Error& error) {
      request_.notice(fmt::format("The job runs on, but is no longer watched for hangs: {}", error.what()));
    }
    std::vector<int> pythons;
    for (const auto& [process, report] : reports) {
      if (machine_.read_file(python_stack_path(*scratch_, process), 0)) pythons.push_back(process);
    }
    job_->signal(pythons, python_stack_signal);
    if (!pythons.empty()) sleep_for(300ms);
    return reports;
  }

  // Their sizes, by process.
  std::map<int, std::string> list_dumps() const {
    const auto listing = machine_.run({{"sh", "-c", "wc -c dump.*"}, {}, scratch_->path()}).output;
    std::map<int, std::string> dumps;
    for (auto line : split_lines(listing)) {
      line = trim(line);
      const auto size = take_word(line);
      const auto process = line.starts_with("dump.") ? parse_unsigned(line.substr(5)) : std::nullopt;
      if (process) dumps[static_cast<int>(*process)] = size;
    }
    return dumps;
  }

  // A launcher may exit at its first failure while other ranks are still writing. Each aborts when it is done.
  void await_dumps() {
    for (const auto deadline = Clock::now() + 60s; Clock::now() < deadline; sleep_for(200ms)) {
      const auto running = job_->processes();
      if (running.empty()) return;
      const auto dumps = list_dumps();
      if (std::ranges::none_of(running, [&](int process) { return dumps.contains(process); })) return;
    }
  }

  // A dump is hard to come by again, so it is not lost to a bad path.
  Path keep_dump(int process, bool is_first) const {
    auto path = request_.dump;
    if (path.empty()) {
      path = fmt::format("warpsight.{}.core", process);
    } else if (!is_first) {
      path.replace_extension(fmt::format("{}{}", process, path.extension().string()));
    }
    const auto from = in_scratch(fmt::format("dump.{}", process));
    try {
      fetch_file(machine_, from, path);
    } catch (const Error& error) {
      path = state_folder() / fmt::format("warpsight.{}.core", process);
      request_.notice(fmt::format("{}. The dump goes to {} instead.", error.what(), path.string()));
      fetch_file(machine_, from, path);
    }
    return path;
  }

  void read_dumps(std::map<int, Report> reports) {
    sass::Disassembler disassembler(request_.debugger.machine);
    Sources sources(request_.debugger.machine, request_.debugger.source_mappings);
    bool is_first = true;
    for (const auto& [process, size] : list_dumps()) {
      auto source = fmt::format("process {}", process);
      try {
        const auto kept = keep_dump(process, std::exchange(is_first, false));
        source = kept.string();
        if (!reports.contains(process)) {
          const Path written = in_scratch(fmt::format("dump.{}", process));
          auto report = diagnose(*open_dump(is_regular_file(kept) ? kept : written), disassembler, sources);
          reports[process] = std::move(report);
        }
        reports[process].source = source;
      } catch (const std::exception& error) {
        if (reports.contains(process)) {
          request_.notice(error.what());
        } else {
          outcome_.unread.push_back(
              {source, fmt::format("Process {} had a GPU fault, but: {}", process, error.what())});
        }
      }
    }
    for (auto& [process, report] : reports) {
      if (const auto stacks = machine_.read_file(python_stack_path(*scratch_, process), 1 << 20))
        add_python_stacks(report, *stacks);
      if (!report.source.empty()) report.next_steps.push_back("Look around: warpsight " + shell_quote(report.source));
      if (report.source.empty()) report.source = fmt::format("process {}", process);
      outcome_.reports.push_back(std::move(report));
    }
  }

  void read_sanitizer(const SanitizerRun& sanitizer) {
    Sources sources(request_.debugger.machine, request_.debugger.source_mappings);
    auto found = sanitizer.findings(outcome_.status, sources);
    outcome_.reports = std::move(found.reports);
    if (found.failed_call) request_.notice(*found.failed_call);
  }

  const RunRequest& request_;
  Machine& machine_;
  std::unique_ptr<Scratch> scratch_;
  std::unique_ptr<Job> job_;
  RunOutcome outcome_;
};

}  // namespace

RunOutcome run_unattended(const RunRequest& request) { return UnattendedRun(request).run(); }

}  // namespace warpsight
