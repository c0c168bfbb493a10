#pragma once

#include "ui_tty/console/state/model.hpp"

namespace warpsight::console {

// Keeps the model's preferences and breakpoints in step with the file of whichever program is open.
class PreferenceSync {
 public:
  explicit PreferenceSync(Model& model) : model_(model) {}

  // Loads the file of a newly opened program.
  void follow_target();
  // Sets the breakpoints that were loaded. Call it from a job, since it waits.
  void restore_breakpoints();
  // Writes the file if anything has changed. A failure is reported once.
  void save();

 private:
  Model& model_;
  std::string program_;
  // What this console last loaded or saved. Empty while the file must be left alone.
  std::optional<Preferences> saved_;
  std::vector<SavedBreakpoint> unrestored_;
};

}  // namespace warpsight::console
