#pragma once

#include "base/text.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/ssh_server.hpp"

namespace warpsight::testing {

// A program that a test talks to while it runs.
class RunningProgram {
 public:
  explicit RunningProgram(const std::vector<std::string>& arguments) {
    const auto keep = [this](std::string_view bytes) { said += bytes; };
    process = start_process({arguments}, {keep, keep});
  }

  // Waits for the text, and forgets what was said up to its end.
  bool says(std::string_view text) {
    eventually([&] { return contains(said, text) || process->exited().ready(); });
    const auto start = said.find(text);
    if (start != std::string::npos) said.erase(0, start + text.size());
    return start != std::string::npos;
  }

  std::string pid() const { return std::to_string(process->id().value()); }

  std::string said;
  std::unique_ptr<Process> process;
};

inline std::string parrot() { return host_program("tests/data/remote/parrot.cc"); }

}  // namespace warpsight::testing
