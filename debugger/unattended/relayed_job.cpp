#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/machine/relay.hpp"
#include "debugger/unattended/job.hpp"
#include "debugger/unattended/process_table.hpp"

namespace warpsight {
namespace {

// Orphans have lost their place in the tree, but not the mark in their environment.
constexpr std::string_view listing_script =
    R"(cat /proc/[0-9]*/stat 2>/dev/null; grep -lsF -- "$0" /proc/[0-9]*/environ; true)";

// The far side of a link ends the command's session when the link drops, but a launcher gives its ranks sessions of
// their own, and one of those could wait at an exception for ever. This outlives the link and then ends them.
constexpr std::string_view sweeper_script = R"sh(exec 3<&0; setsid sh -c '
  cat >/dev/null
  for file in $(grep -lsF -- "$0" /proc/[0-9]*/environ); do
    file=${file%/environ}; kill -KILL "${file#/proc/}"
  done' "$0" <&3 >/dev/null 2>&1 & wait)sh";

class RelayedJob : public Job {
 public:
  RelayedJob(std::shared_ptr<Machine> machine, Invocation invocation)
      : machine_(std::move(machine)),
        mark_(fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()())) {
    invocation.environment.emplace_back("WARPSIGHT_JOB", mark_);
    // So that the command buffers and colours its output as it would here.
    if (isatty(STDOUT_FILENO) != 0) {
      require_program(*machine_, invocation.arguments.at(0));
      terminal_ = machine_->open_terminal(pass_to(stdout));
      const auto* const script = isatty(STDERR_FILENO) != 0 ? R"(exec "$@" >"$0" 2>&1)" : R"(exec "$@" >"$0")";
      invocation.arguments.insert(invocation.arguments.begin(), {"sh", "-c", script, terminal_->path()});
    }
    sweeper_ = machine_->start({{"sh", "-c", std::string(sweeper_script), "WARPSIGHT_JOB=" + mark_}}, {});
    process_ = machine_->start(invocation, {pass_to(stdout), pass_to(stderr)});
    relay_.spawn([this] { relay_until_exit(*process_); });
    exited_ = tasks_.spawn([this] {
      process_->exited().get();
      if (terminal_) terminal_->drain();
      return process_->exited().get();
    });
  }

  Future<ExitStatus> exited() const override { return exited_; }
  int interrupts() const override { return interrupts_; }

  std::vector<int> processes() override {
    const auto listing = machine_->run({{"sh", "-c", std::string(listing_script), "WARPSIGHT_JOB=" + mark_}});
    std::vector<ProcessEntry> table;
    std::vector<int> roots;
    if (!process_->exited().ready()) roots.push_back(process_->id().value_or(-1));
    for (const auto line : split_lines(listing.output)) {
      if (const auto entry = parse_process_entry(line)) {
        table.push_back(*entry);
      } else if (line.starts_with("/proc/") && line.ends_with("/environ")) {
        if (const auto id = parse_unsigned(split(line, '/')[2]); id > 1U) roots.push_back(static_cast<int>(*id));
      }
    }
    return family_of(table, std::move(roots));
  }

  void signal(const std::vector<int>& processes, int number) override {
    Invocation kill{{"sh", "-c", R"(kill -"$0" "$@")", std::to_string(number)}};
    for (const int process : processes) kill.arguments.push_back(std::to_string(process));
    if (!processes.empty()) machine_->run(kill);
  }

  void stop_passing_input() override { relay_.cancel(); }

 private:
  // When our reader has gone, the command hears of it as it would without us.
  std::function<void(std::string_view)> pass_to(std::FILE* file) {
    return [this, file](std::string_view bytes) {
      const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
      if (!written && errno == EPIPE && process_) process_->signal(SIGPIPE);
    };
  }

  void kill_all() override {
    // Again, for what was being forked meanwhile.
    for (int round = 0; round < 5; ++round) {
      const auto running = processes();
      if (running.empty()) break;
      signal(running, SIGKILL);
    }
    if (!exited_.wait_for(std::chrono::seconds(20))) exited_.set({.signal = SIGKILL});
  }

  std::shared_ptr<Machine> machine_;
  std::string mark_;
  int interrupts_ = 0;
  SignalWatch interrupt_watch_{{SIGINT}, [this](int) { ++interrupts_; }};
  std::unique_ptr<ProgramTerminal> terminal_;
  std::unique_ptr<Process> sweeper_;
  std::unique_ptr<Process> process_;
  Future<ExitStatus> exited_;
  Tasks relay_;
  Tasks tasks_;
};

}  // namespace

std::unique_ptr<Job> start_relayed_job(std::shared_ptr<Machine> machine, Invocation invocation) {
  return std::make_unique<RelayedJob>(std::move(machine), std::move(invocation));
}

}  // namespace warpsight
