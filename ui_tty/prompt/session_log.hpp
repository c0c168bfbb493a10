#pragma once

#include <fstream>
#include <string>

#include "debugger/commands/interpreter.hpp"

namespace warpsight {

// gdb's `set logging`, for what warpsight prints. cuda-gdb's own log would hold MI.
class SessionLog {
 public:
  // Adds the command, so this must last as long as commands are run.
  explicit SessionLog(Interpreter& interpreter);
  SessionLog(const SessionLog&) = delete;
  SessionLog& operator=(const SessionLog&) = delete;

  bool is_on() const { return file_.is_open(); }
  // Whether output goes to the log alone.
  bool takes_all() const { return is_on() && redirect_; }
  // Fails, and ends the log, if the file can't be written.
  void write(std::string_view text);
  void note_failure(std::string_view message) { file_ << message << '\n' << std::flush; }

 private:
  Outputs configure(const Call& call);

  std::string path_ = "gdb.txt";
  bool overwrite_ = false;
  bool redirect_ = false;
  std::ofstream file_;
};

}  // namespace warpsight
