#pragma once

// Walks through a recording's stops in any order: `warpsight replay`. The commands in the recording are only shown.

#include "debugger/commands/interpreter.hpp"
#include "debugger/recording/stand_ins.hpp"

namespace warpsight::recording {

// Make it before the session, so that it outlasts it.
class Tour {
 public:
  // Fails for a file that isn't a recording, and for one without a stop.
  explicit Tour(const Path& path);
  Tour(const Tour&) = delete;
  Tour& operator=(const Tour&) = delete;

  SessionOptions session_options();
  // Adds next-stop, previous-stop and the like, and makes the commands that would run the program go to the next stop.
  void guide(Interpreter& interpreter);
  // Goes to the first stop.
  Outputs begin();
  // If it is at an exit, it goes back to the stop before that. False if there is none.
  bool leave_exit();

 private:
  Outputs go_to(std::size_t stop);
  Outputs go_by(std::string_view count, bool forwards);
  Outputs list_stops() const;
  std::string output_between(std::size_t first, std::size_t end) const;

  Recording recording_;
  Answers answers_{recording_};
  Interpreter* interpreter_ = nullptr;
  std::size_t stop_ = 0;
  std::size_t output_shown_ = 0;  // Up to this place in the timeline.
};

}  // namespace warpsight::recording
