#pragma once

// Keeps a session in a file, by standing in the two ways by which facts reach it: the backend and the machine.

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/files.hpp"
#include "debugger/commands/interpreter.hpp"
#include "debugger/recording/earlier_recording.hpp"
#include "debugger/recording/survey_schedule.hpp"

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
  // Call it before the session opens anything. After each command it keeps the stop or the exit, if that is new.
  void watch(Interpreter& interpreter);
  // After watch(): also surveys each stop, as far as that doesn't hold up the commands.
  void survey_alongside(Interpreter& interpreter);
  // For a program or a dump that was opened with no command.
  void note_opened();
  // Surveys the present stop to that depth, however long it takes.
  void capture(Depth depth);
  // Fails if the recording had to end early.
  void finish();

 private:
  void note_command(std::string command);
  void keep_stop();
  // Null unless the program is stopped.
  Survey* survey();
  void survey_in_passing(bool user_looked);
  void flush();

  EarlierRecording earlier_;
  std::shared_ptr<Log> log_;
  Session* session_ = nullptr;
  std::string last_command_;
  std::optional<std::uint64_t> captured_moment_;
  std::optional<Survey> survey_;
  std::set<std::size_t> source_files_listed_;  // By the kind of focus, since kernels bring files of their own.
  bool surveys_alongside_ = false;
  bool has_new_stop_ = false;
  bool has_stop_ = false;  // On the disk: else a replay has nothing to show.
  bool was_at_exit_ = false;
  bool told_of_trouble_ = false;
  Subscription listening_;
  SurveySchedule schedule_;
};

}  // namespace warpsight::recording
