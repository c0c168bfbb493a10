#pragma once

// The words that a scenario may use, so that a typo is found before anything runs, and with no cuda-gdb.

#include <string_view>

#include "debugger/scenario/words.hpp"

namespace warpsight {
class Interpreter;
}

namespace warpsight::scenario {

const WordList& stop_kinds();
const WordList& report_kinds();
const WordList& thread_states();

class CommandChecker {
 public:
  explicit CommandChecker(const Interpreter& interpreter);

  // Fails for a command that neither we nor cuda-gdb have. Learns those that the command defines.
  void check(std::string_view command);

 private:
  const Interpreter& interpreter_;
  WordList commands_;
  WordList info_topics_;
  bool has_foreign_commands_ = false;  // A script has been loaded, which may have defined any command.
};

}  // namespace warpsight::scenario
