#pragma once

// Notices when a job's processes stand still, and inspects them. Only what an inspection sees may end a job.

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "debugger/history/status.hpp"
#include "debugger/unattended/dump_store.hpp"
#include "debugger/unattended/inspection.hpp"
#include "debugger/unattended/job.hpp"
#include "debugger/unattended/job_setup.hpp"
#include "debugger/unattended/stall_timer.hpp"

namespace warpsight {

// Processes that have faulted or hung, as they were found together.
struct Failures {
  std::vector<Report> reports;  // The source of each is name_of_process().
  std::vector<std::unique_ptr<AttachedProcess>> attached;
  std::vector<int> faulted;
  bool is_hang = false;
  std::vector<JobProcess> job;  // For a hang, all that were examined.
};

class HangWatch {
 public:
  HangWatch(const RunRequest& request, const JobSetup& setup, const Scratch& scratch, Job& job, DumpStore& store);

  // Call it often. It returns at once unless an inspection is due. A fault may strike during one, and is returned too.
  std::optional<Failures> poll(const std::vector<history::ProcessStatus>& statuses);

 private:
  Heartbeats read_heartbeats(const std::vector<int>& processes, const std::vector<history::ProcessStatus>& statuses);
  bool gpu_is_idle(int process, const std::vector<history::ProcessStatus>& statuses) const;
  JobInspectionRequest plan_inspection(const std::vector<int>& processes, const Heartbeats& heartbeats,
                                       const std::vector<int>& due,
                                       const std::vector<history::ProcessStatus>& statuses);
  std::optional<Failures> judge(JobInspection inspection);
  void tell_of_stall(const std::vector<Report>& reports, const std::vector<JobProcess>& job);
  void tell_once(const std::string& topic, const std::string& text);

  const RunRequest& request_;
  const JobSetup& setup_;
  const Scratch& scratch_;
  Job& job_;
  DumpStore& store_;
  Duration limit_;
  StallTimer timer_{limit_};
  Clock::time_point next_reading_;
  Heartbeats at_last_evidence_;
  std::set<std::string> told_;
};

}  // namespace warpsight
