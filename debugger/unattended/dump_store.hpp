#pragma once

// Puts a job's dumps where the user will find them, each with its evidence.

#include <functional>
#include <optional>
#include <string>

#include "debugger/evidence/evidence.hpp"
#include "debugger/unattended/attached_process.hpp"
#include "debugger/unattended/run.hpp"

namespace warpsight {

// A file of the job's machine, as a file here.
class LocalCopy {
 public:
  LocalCopy(Machine& machine, const std::string& path);
  const Path& path() const { return path_; }

 private:
  std::optional<TemporaryFolder> folder_;
  Path path_;
};

// `dump` must be unpacked.
void append_evidence(const Path& dump, const Evidence& evidence);

class DumpStore {
 public:
  DumpStore(const RunRequest& request, const Scratch& scratch) : request_(request), scratch_(scratch) {}

  // These return where the file went. A dump is hard to come by again, so other folders are tried before they fail.

  Path keep(const Path& dump, int process);
  // Has cuda-gdb write the dump of a process that has been diagnosed. It fails once `abandoned` says so.
  Path keep_dump_of(AttachedProcess& process, bool whole, const std::vector<JobProcess>& job,
                    const std::function<bool()>& abandoned);
  // For processes with nothing to dump. It replaces the file of an earlier call.
  Path keep_evidence(const std::vector<JobProcess>& job);
  bool has_evidence() const { return !evidence_file_.empty(); }
  // What it told is no longer so.
  void remove_evidence();

 private:
  Path copy_to_first_writable(const Path& file, const Path& wanted, const Path& spare_name) const;
  std::uint64_t bytes_written() const;

  const RunRequest& request_;
  const Scratch& scratch_;
  bool has_kept_one_ = false;
  Path evidence_file_;
};

}  // namespace warpsight
