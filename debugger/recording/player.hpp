#pragma once

// Plays a recording's timeline to a session that is given the same commands again: `warpsight test --replay`.
//
// Commands that steer the program must be those recorded, in their order. Within one, the session's actions are matched
// loosely, and settings may come and go, since these change from one version of warpsight to the next.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "debugger/recording/saved_scenario.hpp"
#include "debugger/recording/stand_ins.hpp"

namespace warpsight::recording {

// Make it before the session, so that it outlasts it.
class Player {
 public:
  explicit Player(const Path& path) : recording_(read_recording(path)) {}
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  SessionOptions session_options();
  // `interrupt` is called where the user interrupted the program, or its time ran out.
  void serve(Session& session, std::function<void()> interrupt);

  // Commands are as canonical_command() spells them.
  std::optional<std::vector<std::string>> recorded_in_place_of(const std::string& command) {
    return saved_scenario_.recorded_in_place_of(command, window_end_);
  }
  void begin_command(const std::string& command);
  // Says how the session has left the recording, if it has.
  std::optional<std::string> end_command();
  // Whether cuda-gdb was given just these lines of its own language.
  bool has_action(std::string_view lines) const;

 private:
  class PlayedBackend;

  void start_backend(Backend::Events events);
  Future<mi::Reply> act(const Context& context, const std::string& action, Effect effect);
  void interrupt();
  std::optional<std::size_t> match(const Context& context, const std::string& action, Effect effect) const;
  bool resumes_before(std::size_t end) const;
  void skip_to(std::size_t position);
  void play_soon();
  void play();
  void deliver(const Happening& happening);
  std::string explain_difference() const;

  Recording recording_;
  Answers answers_{recording_};
  SavedScenario saved_scenario_{recording_};
  std::vector<bool> used_ = std::vector<bool>(recording_.timeline.size());
  Backend::Events events_;
  std::function<void()> interrupt_;

  std::string command_;
  std::size_t next_ = 0;          // The first happening not yet played.
  std::size_t window_start_ = 0;  // The present command's part of the timeline. Empty if it isn't the recording's.
  std::size_t window_end_ = 0;
  bool running_ = false;
  bool interrupt_is_owed_ = false;  // The session has made one that the timeline has yet to reach.
  std::vector<std::pair<Future<mi::Reply>, mi::Reply>> replies_;  // Held until what came before them has been played.
  std::optional<std::string> difference_;
  Timer turn_;
};

}  // namespace warpsight::recording
