#pragma once

#include <string>

#include "debugger/commands/interpreter.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {

// A session over the real cuda-gdb, driven as a user would drive it.
class Debugging {
 public:
  explicit Debugging(const Path& program_or_dump, SessionOptions options = {});
  ~Debugging();
  Debugging(const Debugging&) = delete;
  Debugging& operator=(const Debugging&) = delete;

  // What the prompt would print. Fails if the command does.
  std::string run(std::string_view command);
  // The command's error, or empty if it has none.
  std::string refusal(std::string_view command);
  // Interrupts `delay` after the program has printed `text`.
  void interrupt_after(std::string text, Duration delay = {});

  Session session;
  Interpreter interpreter{session};
  std::string output;
  std::string notices;

 private:
  std::string awaited_;
  Duration delay_{};
  Timer interruption_;
  Subscription subscription_;
};

// tests/data/programs/counter.cpp
Path counter_program();
Path faults_program(Build build);

// Whether the process exists and is no zombie.
bool is_alive(int pid);

}  // namespace warpsight::testing
