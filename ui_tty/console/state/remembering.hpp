#pragma once

#include "ui_tty/console/state/model.hpp"

namespace warpsight::console {

// Keeps the model's preferences and breakpoints in step with the file of whichever program is open.
class Remembering {
 public:
  explicit Remembering(Model& model) : model_(model) {}

  // In a job, since restoring breakpoints waits.
  void follow_target();
  // Writes if anything has changed. A failure is told once.
  void save();

 private:
  void restore_breakpoints();

  Model& model_;
  std::string program_;
  std::optional<Preferences> saved_;  // Empty while the file must be left alone.
};

}  // namespace warpsight::console
