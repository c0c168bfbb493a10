#pragma once

// Examines the processes of a job together, over one stretch of time: their host threads from outside, and their GPUs
// with cuda-gdb. `run --hang-after` and `explain --pid` both do this.

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "debugger/diagnosis/processes/job_diagnosis.hpp"
#include "debugger/unattended/attached_process.hpp"

namespace warpsight {

struct JobInspectionRequest {
  std::vector<int> processes;  // All of the job's.
  std::string history_folder;  // Empty: as each process's environment names it.
  Duration window{};           // For how long to watch.
  // Chooses which workers to attach to. A worker that is left out counts as examined if it is among `known_idle`.
  std::function<bool(int pid)> wants_debugger = [](int) { return true; };
  std::set<int> known_idle;
  std::set<int> known_to_advance;
  std::set<int> named;  // Each is examined as a worker, unless it is a launcher.
  // For a Python whose memory can't be read. It may return nothing.
  std::function<std::vector<Frame>(int pid)> python_main_thread;
  std::function<bool()> abandoned = [] { return false; };
};

struct JobInspection {
  std::vector<ObservedProcess> observed;
  // They are stopped. The caller must kill or release each.
  std::vector<std::unique_ptr<AttachedProcess>> attached;
  std::map<int, std::string> problems;  // Why cuda-gdb could not examine a process.
};

JobInspection inspect_job(const SessionOptions& debugger, const JobInspectionRequest& request);

}  // namespace warpsight
