#pragma once

// An editor sends its breakpoints as whole lists: one for each source file, one of functions and one of instructions.
// This turns each new list into changes to the session's breakpoints, and tells the editor when those change.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ui_dap/protocol/editor.hpp"
#include "ui_dap/state/source_table.hpp"

namespace warpsight::dap {

struct WantedBreakpoint {
  std::string location;  // As `break` takes it.
  std::string condition;
  std::string hit_condition;
  std::string log_message;
  std::optional<int> line;  // Where the editor has it, until its code is loaded.

  bool operator==(const WantedBreakpoint&) const = default;
};

// Reads the fields that the protocol's three kinds of breakpoint share.
WantedBreakpoint wanted_breakpoint(std::string location, const Arguments& fields);

class BreakpointLists {
 public:
  static constexpr std::string_view functions = "<functions>";
  static constexpr std::string_view instructions = "<instructions>";
  static constexpr std::string_view launches = "<launches>";

  BreakpointLists(Editor& editor, Session& session, SourceTable& sources)
      : editor_(editor), session_(session), sources_(sources) {}

  bool is_empty(std::string_view list) const;
  // Returns one Breakpoint for each. Those that were in the list already keep their numbers and their hit counts.
  Json replace(std::string_view list, const std::vector<WantedBreakpoint>& wanted);
  // Call it before the program resumes. A step must end at a log message, since `continue` would run far past its end.
  void prepare_log_messages(bool goes_on);
  // Hit counts start again with each run.
  void rearm();
  // Sends a breakpoint event for each that has been placed, moved, or deleted by a command.
  void announce_changes();

  // The `reason` of a stop at that breakpoint of the session's, and the editor's number for it.
  std::pair<std::string_view, std::optional<int>> identify(int number) const;

  std::string refusal;  // If it is set, no breakpoint is, and each gets this message.

 private:
  struct Entry {
    int id = 0;
    WantedBreakpoint wanted;
    std::optional<int> number;  // The session's. Empty if it could not be set.
    std::string error;
    Json announced;
  };

  void set(Entry& entry);
  const Breakpoint* find(const Entry& entry) const;
  Json describe(const Entry& entry);

  Editor& editor_;
  Session& session_;
  SourceTable& sources_;
  std::map<std::string, std::vector<Entry>, std::less<>> lists_;
  int last_id_ = 0;
};

}  // namespace warpsight::dap
