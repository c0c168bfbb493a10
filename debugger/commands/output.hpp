#pragma once

// What commands return. ui_tty/views/output_view.hpp turns it into text.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "debugger/model/breakpoint.hpp"
#include "debugger/model/folding.hpp"
#include "debugger/model/number_format.hpp"
#include "debugger/model/state.hpp"
#include "debugger/session/machine_state.hpp"

namespace warpsight {

// Our own words, or cuda-gdb's answer to a command that went through.
struct Message {
  std::string text;
  bool warning = false;
  bool verbatim = false;  // From `echo` or `printf`: without a final newline, the next output goes on in its line.
};

struct SourceListing {
  std::string file;
  int first_line = 1;
  std::vector<std::string> lines;
  std::optional<int> current_line;
};

// The program stopped. Its source line, or its report, follows as an output of its own.
struct StopShown {
  Stop stop;
  bool moved = true;  // To another thread or function: a plain step shows only its line.
};

struct ExitShown {
  Exited exit;
};

struct ReportShown {
  std::shared_ptr<const Report> report;
  bool json = false;
};

struct FocusShown {
  Focus focus;
  bool switched = false;
};

struct Backtrace {
  std::vector<Frame> frames;
  int first_level = 0;
  std::optional<int> selected;
  std::string gdb_text;  // With the arguments' values. People are shown this, if there is any.
};

// `print` and `display`: "$1 = 21", "1: tid = 21".
struct PrintedValue {
  std::string label;
  std::string expression;
  std::string value;
  std::string type;  // Empty where it is not known.
};

// `print -lanes` and `print -block`
struct FoldedValues {
  std::string expression;
  bool whole_block = false;
  GpuFocus focus;
  Extent block_size;
  std::uint32_t first_thread = 0;  // The linear index of position 0.
  std::vector<Fold> folds;
  std::vector<std::uint32_t> inactive;  // Positions of diverged threads.
  std::vector<NumberedValue> values;    // What `folds` sums up.
};

struct RegisterTable {
  std::vector<RegisterName> names;
  std::vector<LaneId> lanes;  // Empty for just the focused thread.
  std::vector<RegisterValues> values;
  std::optional<NumberFormat> format;
};

struct MemoryTable {
  MemoryLocation start;
  NumberFormat format;
  std::size_t columns = 8;
  std::vector<std::uint8_t> bytes;
  bool is_on_host = false;
  std::vector<std::string> row_indexes;  // Of each row's first element, if the rows don't follow one another in memory.
  std::uint64_t left_out = 0;            // Further elements of the array.
};

struct BreakpointList {
  std::vector<Breakpoint> breakpoints;
  bool just_set = false;
};

struct HelpPage {
  struct Entry {
    std::string usage;
    std::string summary;
  };
  std::string title;
  std::string text;
  std::vector<Entry> entries;
};

// One fact of a Table or a Summary. It keeps its type in JSON, where std::monostate is null.
using Datum = std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::int64_t>>;

// For a command with no view of its own. The text is in columns, and the JSON is {kind, rows: [{COLUMN: value}]}.
struct Table {
  std::string kind;
  std::vector<std::string> columns;  // As JSON names them: "launched_at". The heading is "Launched at".
  std::vector<std::vector<Datum>> rows;
};

// For a command with no view of its own. People are shown the text, and the JSON is {kind, text, FIELD: value}.
struct Summary {
  std::string kind;
  std::string text;
  std::vector<std::pair<std::string, Datum>> fields;
};

struct ToolResult;

// `inspect` and `profile`
struct ToolShown {
  std::shared_ptr<const ToolResult> result;
};

using Output =
    std::variant<Message, SourceListing, StopShown, ExitShown, ReportShown, FocusShown, Backtrace, PrintedValue,
                 FoldedValues, RegisterTable, MemoryTable, BreakpointList, HelpPage, Table, Summary, ToolShown>;
using Outputs = std::vector<Output>;

}  // namespace warpsight
