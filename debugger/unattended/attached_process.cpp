#include "debugger/unattended/attached_process.hpp"

#include "base/error.hpp"
#include "debugger/evidence/saved_process.hpp"

namespace warpsight {

std::string name_of_process(int pid) { return fmt::format("process {}", pid); }

std::optional<history::History> read_history(const std::shared_ptr<Machine>& machine, const std::string& folder,
                                             int pid) {
  try {
    return folder.empty() ? std::nullopt : history::History::read(machine, folder, pid);
  } catch (const Error&) {
    return std::nullopt;
  }
}

AttachedProcess::AttachedProcess(const SessionOptions& options, int pid) : pid_(pid), session_(options) {
  try {
    session_.attach(pid);
  } catch (const Error&) {
    release();
    throw;
  }
}

bool AttachedProcess::has_faulted() const {
  const auto* const stop = session_.stop();
  return stop != nullptr &&
         (stop->kind == StopKind::fault || stop->kind == StopKind::trap || stop->kind == StopKind::assertion);
}

Report AttachedProcess::diagnose(const ProgressFinding& progress) {
  progress_ = progress;
  history_ = session_.history();
  // The session has diagnosed a fault already.
  const auto ready = has_faulted() ? session_.stop()->report : nullptr;
  auto report = ready ? *ready
                      : diagnose_with_history(*session_.snapshot(), history(), progress, session_.disassembler(),
                                              session_.sources());
  report.source = name_of_process(pid_);
  return report;
}

void AttachedProcess::kill() {
  try {
    if (session_.has_process()) session_.kill();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // cuda-gdb has gone. The job's end takes care of the process.
  }
  release();
}

void AttachedProcess::release() {
  try {
    session_.close();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // With cuda-gdb or the link gone, there is nothing to let go of.
  }
}

}  // namespace warpsight
