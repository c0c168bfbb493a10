#pragma once

// What the user has done in a session, as far as a scenario needs it.

#include <optional>
#include <string>
#include <vector>

#include "debugger/commands/output.hpp"
#include "debugger/model/report.hpp"

namespace warpsight::scenario {

// The part of a report that a scenario can expect again.
struct Finding {
  struct Waiters {
    WaitState state = WaitState::unknown;
    std::uint64_t thread_count = 0;
    Frame place;
  };

  ReportKind kind = ReportKind::idle;
  bool has_one_culprit = false;
  std::vector<Waiters> groups;  // Of a hang, unless they are too many to list.
};

Finding finding_in(const Report& report);

// One command that succeeded.
struct Deed {
  std::string command;  // With its full name.
  Target target;        // These are as it left them.
  Focus focus;
  std::optional<Stop> stop;  // If it ran the program to one, or opened a dump. `finding` stands for its report.
  std::optional<Finding> finding;
  std::optional<Exited> exit;
  std::optional<Duration> interrupted_after;
  std::optional<Breakpoint> new_breakpoint;
  std::vector<PrintedValue> values;
  std::vector<FoldedValues> lane_values;
  std::string last_output;  // At an exit, the end of what the program printed.
};

// Every session keeps its deeds and few save them, so they are kept compressed: a step takes some tens of bytes.
class PackedDeeds {
 public:
  void add(const Deed& deed);
  std::size_t size() const { return size_; }
  std::vector<Deed> unpack() const;

 private:
  std::vector<std::string> batches_;
  std::string latest_;  // Not yet compressed.
  std::size_t size_ = 0;
};

}  // namespace warpsight::scenario
