#pragma once

// Matches a scenario that `save-scenario` wrote with a recording of the same session.
//
// So that it passes on every run, such a scenario narrows each breakpoint to one thread, and leaves out the other
// threads' stops and the steps that can't be repeated. The recording has them all, so they are played in its place.

#include <optional>
#include <string>
#include <vector>

#include "debugger/model/breakpoint.hpp"
#include "debugger/recording/recording.hpp"

namespace warpsight::recording {

class SavedScenario {
 public:
  explicit SavedScenario(const Recording& recording) : recording_(recording) {}

  // The recorded commands, from that place in the timeline on, that do what this one of the scenario does. Empty if it
  // is to be run as it stands.
  std::optional<std::vector<std::string>> recorded_in_place_of(const std::string& command, std::size_t position);

 private:
  bool stands_for(const std::string& command, std::string_view recorded);
  bool narrows(const BreakpointRequest& narrow, const BreakpointRequest& recorded) const;
  // The stop or the exit that the command at this place led to. Null if there is none.
  const SessionImage* outcome_of(std::size_t position) const;
  bool is_another_threads(const SessionImage& image) const;

  const Recording& recording_;
  // Each as it was recorded, and as the scenario has it.
  std::vector<std::pair<BreakpointRequest, BreakpointRequest>> narrowed_;
  bool is_at_omitted_stop_ = false;
};

}  // namespace warpsight::recording
