#pragma once

// A session at a stop of a real recording. It has no cuda-gdb and no machine, so no command can start a program or
// change a file.

#include <string_view>

#include "base/error.hpp"
#include "debugger/recording/tour.hpp"
#include "ui_tty/views/output_view.hpp"

namespace warpsight::fuzz {

class ReplayedSession {
 public:
  ReplayedSession(recording::Tour& tour, SessionOptions options) : session_(std::move(options)) {
    tour.guide(interpreter_);
  }

  // False if it was refused.
  bool run(std::string_view command) {
    const auto* const known = interpreter_.find(command);
    if (known != nullptr && (known->name == "file" || known->name == "open")) return false;  // These read any path.
    try {
      for (const auto& output : interpreter_.execute(command)) output_text(output);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  Interpreter& interpreter() { return interpreter_; }

 private:
  Session session_;
  Interpreter interpreter_{session_};
};

// "examples/tour.recording"
inline Path example(std::string_view name) { return Path(WARPSIGHT_EXAMPLES) / name; }

}  // namespace warpsight::fuzz
