#pragma once

// A process of a job with cuda-gdb attached, and the history that the library keeps of it.

#include <optional>
#include <string>

#include "debugger/history/history.hpp"
#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

// "process 812": the source of a report that has no file.
std::string name_of_process(int pid);

// Empty if there is none, or it can't be read: a report can do without.
std::optional<history::History> read_history(const std::shared_ptr<Machine>& machine, const std::string& folder,
                                             int pid);

class AttachedProcess {
 public:
  // Fails if it can't attach. End it with kill() or release().
  AttachedProcess(const SessionOptions& options, int pid);

  int pid() const { return pid_; }
  Session& session() { return session_; }
  // Whether it has stopped at a GPU exception, after which it must never run on.
  bool has_faulted() const;

  // The process must be stopped.
  Report diagnose(const ProgressFinding& progress = {});
  // What the latest diagnosis used. The history may be null.
  const history::History* history() const { return history_.get(); }
  const ProgressFinding& progress() const { return progress_; }

  // Neither of these fails.
  void kill();
  void release();

 private:
  int pid_;
  Session session_;
  std::shared_ptr<const history::History> history_;
  ProgressFinding progress_;
};

}  // namespace warpsight
