#pragma once

// Owns the history of the process that is being debugged: it puts the library into a program that the session starts,
// and finds it in a process that `warpsight run` started.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "debugger/history/history.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

class JobHistory {
 public:
  JobHistory(const SessionOptions& options, gdb::Link& link, Listeners& listeners)
      : options_(options), link_(link), listeners_(listeners) {}

  // Sets the program's environment. Where the library can't be used, it says so once and goes on without.
  void prepare_to_run();
  bool is_preloaded() const { return !library_.empty(); }
  void on_process_started(int pid) { pid_ = pid; }

  // As of the latest stop or exit. Null if there is none.
  std::shared_ptr<const history::History> read(const Target& target, Snapshot* dump);
  // Why read() gave none.
  std::string absence(const Target& target) const;

 private:
  bool is_wanted() const;
  std::optional<history::History> find(const Target& target, Snapshot* dump) const;
  std::string folder_of(const Target& target) const;

  const SessionOptions& options_;
  gdb::Link& link_;
  Listeners& listeners_;

  std::unique_ptr<Scratch> folder_;
  std::string library_;
  std::string trouble_;  // Why the library can't be used.
  std::string damage_;   // Why the latest read failed.
  int pid_ = 0;
  std::optional<std::uint64_t> read_at_;  // The link's epoch.
  std::shared_ptr<const history::History> history_;
};

// The library learns how many parameters a kernel has by asking for one too many, and cuda-gdb reports that as it does
// the program's own errors.
bool is_about_library_probe(std::string_view message);

}  // namespace warpsight
