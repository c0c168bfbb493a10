#include "debugger/unattended/dump_store.hpp"

#include <fcntl.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/dump/find_dumps.hpp"
#include "debugger/evidence/saved_process.hpp"
#include "debugger/machine/fetch.hpp"

namespace warpsight {

LocalCopy::LocalCopy(Machine& machine, const std::string& path) : path_(path) {
  if (machine.is_local()) return;
  path_ = folder_.emplace() / "gpu.core";
  fetch_file(machine, path, path_);
}

void append_evidence(const Path& dump, const Evidence& evidence) {
  const Descriptor file(open(dump.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file) fail_with_errno(dump.string());
  write_all(file.get(), write_evidence(evidence), dump.string());
}

Path DumpStore::keep(const Path& dump, int process) {
  const Path by_number = fmt::format("warpsight.{}.core", process);
  auto wanted = request_.dump.empty() ? by_number : request_.dump;
  if (std::exchange(has_kept_one_, true) && !request_.dump.empty()) {
    wanted.replace_extension(fmt::format("{}{}", process, wanted.extension().string()));
  }
  return copy_to_first_writable(dump, wanted, by_number);
}

Path DumpStore::keep_dump_of(AttachedProcess& process, bool whole, const std::vector<JobProcess>& job,
                             const std::function<bool()>& abandoned) {
  using namespace std::chrono_literals;
  auto& session = process.session();
  const auto written = fmt::format("{}/saved.{}", scratch_.path(), process.pid());
  request_.notice(fmt::format("Writing the dump of process {}. --no-dump skips this.", process.pid()));
  Tasks tasks;
  const auto saved = tasks.spawn([&] { session.save_dump(written, whole); });
  while (!saved.wait_for(250ms) && !abandoned()) request_.dump_progress(process.pid(), bytes_written());
  request_.dump_progress(process.pid(), std::nullopt);
  if (!saved.ready()) fail("Writing it was interrupted.");
  saved.get();

  const LocalCopy copy(*session.machine(), written);
  try {
    Evidence evidence{.pid = process.pid(), .progress = process.progress(), .processes = job};
    diagnose_and_record(*open_dump(copy.path()), session.snapshot().get(), process.history(), evidence,
                        session.disassembler(), session.sources());
    append_evidence(copy.path(), evidence);
  } catch (const Error& error) {
    request_.notice(fmt::format("The dump will tell less than this report: {}", error.what()));
  }
  auto kept = keep(copy.path(), process.pid());
  session.machine()->run({{"rm", "-f", "--", written}});
  return kept;
}

Path DumpStore::keep_evidence(const std::vector<JobProcess>& job) {
  remove_evidence();
  const TemporaryFolder folder;
  write_file_atomically(folder / "evidence", write_evidence({.processes = job}));
  const Path by_number = fmt::format("warpsight.{}{}", job.at(0).pid, evidence_extension);
  const auto wanted = request_.dump.empty() ? by_number : Path(request_.dump).replace_extension(evidence_extension);
  return evidence_file_ = copy_to_first_writable(folder / "evidence", wanted, by_number);
}

void DumpStore::remove_evidence() {
  std::error_code gone;
  if (!evidence_file_.empty()) std::filesystem::remove(std::exchange(evidence_file_, {}), gone);
}

Path DumpStore::copy_to_first_writable(const Path& file, const Path& wanted, const Path& spare_name) const {
  const std::array<std::function<Path()>, 3> places{
      [&] { return wanted; }, [&] { return state_folder() / spare_name; },
      [&] { return std::filesystem::temp_directory_path() / spare_name; }};
  std::string first_problem;
  for (const auto& place : places) {
    try {
      auto path = place();
      fetch_file(*local_machine(), file, path);
      if (!first_problem.empty())
        request_.notice(fmt::format("{}. It goes to {} instead.", first_problem, path.string()));
      return path;
    } catch (const std::exception& error) {
      if (first_problem.empty()) first_problem = error.what();
    }
  }
  throw Error(first_problem);
}

// Session::save_dump() writes into a hidden folder beside the destination.
std::uint64_t DumpStore::bytes_written() const {
  const auto counted = request_.debugger.machine->run({{"sh", "-c", "wc -c .warpsight-*/*"}, {}, scratch_.path()});
  auto line = trim(counted.output);
  return parse_unsigned(take_word(line)).value_or(0);
}

}  // namespace warpsight
