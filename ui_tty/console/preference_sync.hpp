#pragma once

#include "ui_tty/console/state/model.hpp"

namespace warpsight::console {

// Keeps the model's preferences and breakpoints in step with the file of whichever program is open.
class PreferenceSync {
 public:
  explicit PreferenceSync(Model& model) : model_(model) {}

  // Call it from a job, since restoring breakpoints waits.
  void follow_target();
  // Writes the file if anything has changed. A failure is reported once.
  void save();

 private:
  void restore_breakpoints();

  Model& model_;
  std::string program_;
  std::optional<Preferences> saved_;  // Empty while the file must be left alone.
};

}  // namespace warpsight::console
