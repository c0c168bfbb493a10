#pragma once

// What the console remembers of each program. docs/formats.md has the file's format.

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "debugger/model/number_format.hpp"
#include "debugger/model/snapshot.hpp"
#include "ui_tty/console/state/arrangement.hpp"

namespace warpsight::console {

struct Watch {
  std::string expression;
  char format = 0;  // A letter of gdb's print/FMT.

  bool operator==(const Watch&) const = default;
};

struct MemoryView {
  static constexpr int most_columns = 256;

  std::string expression;
  std::optional<MemorySpace> space;    // If empty, the expression's type decides.
  std::optional<NumberFormat> format;  // If empty, the expression's type decides.
  int columns = 0;                     // 0 means the array's own rows, or else as many as fit.
  bool heat_map = false;
  std::string reference;  // For the heat map: "FILE.npy [within TOLERANCE]". If empty, it shows the values.

  bool operator==(const MemoryView&) const = default;
};

struct SavedBreakpoint {
  std::string command;
  bool enabled = true;

  bool operator==(const SavedBreakpoint&) const = default;
};

struct Preferences {
  Arrangement arrangement;
  std::vector<Watch> watches;
  MemoryView memory;
  std::vector<SavedBreakpoint> breakpoints;

  bool operator==(const Preferences&) const = default;
};

// `program` is an absolute path.
Path preferences_file(const std::string& program);
// Fails if the text is damaged, or from a later version.
Preferences parse_preferences(std::string_view text);
// Returns the defaults if there is no file.
Preferences load_preferences(const std::string& program);
void save_preferences(const std::string& program, const Preferences& preferences);
// Saves what has changed from `before` to `now`, and keeps the breakpoints and watches that another console on the same
// program has saved meanwhile.
void update_preferences(const std::string& program, const Preferences& before, Preferences now);

}  // namespace warpsight::console
