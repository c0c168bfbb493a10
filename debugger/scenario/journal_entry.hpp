#pragma once

// What the user has done in a session, as far as a scenario needs it.

#include <optional>
#include <string>
#include <vector>

#include "debugger/commands/output.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::scenario {

// The part of a report that a scenario can expect again.
struct ReportSummary {
  struct Group {
    WaitState state = WaitState::unknown;
    std::uint64_t thread_count = 0;
    Frame place;
  };

  ReportKind kind = ReportKind::idle;
  bool has_one_culprit = false;
  std::vector<Group> groups;  // A hang's groups, unless they are too many to list.
};

ReportSummary summarize(const Report& report);

// One command that succeeded.
struct JournalEntry {
  std::string command;  // Abbreviations are spelled out.
  Target target;        // The target and the focus are those after the command.
  Focus focus;
  std::optional<Stop> stop;  // Set if the command ran to a stop or opened a dump. `summary` replaces its report.
  std::optional<ReportSummary> summary;
  std::optional<Exited> exit;
  std::optional<Duration> interrupted_after;
  std::optional<Breakpoint> new_breakpoint;
  std::vector<PrintedValue> values;
  std::vector<FoldedValues> lane_values;
  std::string last_output;  // At an exit, the end of what the program printed.
};

// Every session keeps a journal and few save it, so it is kept compressed: a step takes some tens of bytes.
class PackedJournal {
 public:
  void add(const JournalEntry& entry);
  std::size_t size() const { return size_; }
  std::vector<JournalEntry> unpack() const;

 private:
  std::vector<std::string> batches_;
  std::string latest_;  // Not yet compressed.
  std::size_t size_ = 0;
};

}  // namespace warpsight::scenario
