#pragma once

// Keeps a session in a file, by standing in the two ways by which facts reach it: the backend and the machine.

#include <memory>
#include <optional>
#include <string>

#include "base/files.hpp"
#include "debugger/commands/interpreter.hpp"
#include "debugger/recording/earlier_recording.hpp"
#include "debugger/recording/survey.hpp"

namespace warpsight::recording {

class Log;

// Make it before the session, so that it outlasts it.
class Recorder {
 public:
  // Fails if the file can't be written.
  explicit Recorder(const Path& path);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // The options to make the session with.
  SessionOptions tap(SessionOptions options);
  // Call it before the session opens anything. After each command it captures the stop.
  void watch(Interpreter& interpreter, Survey survey = Survey::full);
  // Keeps the present stop or exit, if it is new, and asks what a reader will want to know of it.
  void capture(Survey survey = Survey::full);
  // Fails if the recording had to end early.
  void finish();

 private:
  EarlierRecording earlier_;
  std::shared_ptr<Log> log_;
  Session* session_ = nullptr;
  std::string last_command_;
  std::optional<std::uint64_t> captured_moment_;
  Survey captured_survey_ = Survey::none;
  bool has_stop_ = false;  // On the disk: else a replay has nothing to show.
  bool was_at_exit_ = false;
  bool told_of_trouble_ = false;
  Subscription listening_;
};

}  // namespace warpsight::recording
