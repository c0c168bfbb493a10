#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/tasks.hpp"

namespace warpsight {

// A program to start. No shell sees it.
struct Invocation {
  std::vector<std::string> arguments;                            // The first is looked for in PATH.
  std::vector<std::pair<std::string, std::string>> environment;  // Added to ours.
  std::string folder;                                            // Empty: ours.
};

struct ExitStatus {
  int code = 0;
  int signal = 0;  // Not 0 when a signal ended the process.

  bool success() const { return code == 0 && signal == 0; }
  int shell_code() const { return signal != 0 ? 128 + signal : code; }
  // "exited with status 1", "was killed by SIGSEGV"
  std::string describe() const;
};

// A running program, seen as byte streams. Destroying it kills the program.
class Process {
 public:
  struct Handlers {
    std::function<void(std::string_view)> output;
    std::function<void(std::string_view)> errors;
  };

  virtual ~Process() = default;
  virtual void write(std::string_view bytes) = 0;
  virtual void close_input() = 0;
  virtual void signal(int number) = 0;
  // Ready after the last of the output has been handed over.
  virtual Future<ExitStatus> exited() const = 0;
  // Its number on the machine that it runs on, where known.
  virtual std::optional<int> id() const = 0;
};

// Starts a child in a process group of its own, so that the terminal's Ctrl-C reaches only us. It gets SIGTERM if we
// die. Fails if the program can't be started.
std::unique_ptr<Process> start_process(const Invocation& invocation, Process::Handlers handlers);

struct ProcessResult {
  ExitStatus status;
  std::string output;
  std::string errors;
};

using ProcessStarter = std::function<std::unique_ptr<Process>(const Invocation&, Process::Handlers)>;

// Runs a program to its end. Fails if it can't be started or outlasts the limit.
ProcessResult run_process(const Invocation& invocation, std::string_view input = {},
                          std::optional<Duration> limit = std::nullopt, const ProcessStarter& start = start_process);

// One of our own. Empty if it is not set.
std::string environment_variable(const std::string& name);

// "SIGSEGV"
std::string signal_name(int number);

}  // namespace warpsight
