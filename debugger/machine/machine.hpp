#pragma once

// Where NVIDIA's programs and the user's program run: here, or behind ssh or another command prefix. Everything that
// starts one of them or reads one of its files goes through a Machine, and so works remotely too.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/process.hpp"

namespace warpsight {

// A pseudo-terminal for the debugged program, so that its input and output never mix with MI.
class ProgramTerminal {
 public:
  virtual ~ProgramTerminal() = default;
  // The device for the program to open, on its machine.
  virtual std::string path() const = 0;
  virtual void write(std::string_view input) = 0;
  // Hands over what the program has written so far.
  virtual void drain() = 0;
  // Makes drain() hold across a link too, where it can't ask: what the program wrote before `debugger` said something
  // is handed over first. `debugger` was started by the same machine.
  virtual void keep_ahead_of(Process& /*debugger*/) {}
};

// A folder on the machine for its owner only, removed on destruction.
class Scratch {
 public:
  virtual ~Scratch() = default;
  virtual std::string path() const = 0;
  // Returns the file's path.
  virtual std::string write(std::string_view name, std::string_view bytes) = 0;
};

class Machine {
 public:
  virtual ~Machine() = default;

  virtual bool is_local() const = 0;
  // For messages: "this machine", "gpu7", "'docker exec -i trainer'".
  virtual std::string name() const { return "this machine"; }
  // A remote machine doesn't wait to see the program start: if it can't, or the link drops, exited() fails.
  virtual std::unique_ptr<Process> start(const Invocation& invocation, Process::Handlers handlers) = 0;
  virtual std::unique_ptr<ProgramTerminal> open_terminal(std::function<void(std::string_view)> on_output) = 0;
  virtual std::unique_ptr<Scratch> make_scratch() = 0;
  // Of a regular file, its first `limit` bytes. Empty if it can't be read.
  virtual std::optional<std::string> read_file(const std::string& path, std::size_t limit = std::string::npos) = 0;
  // Looks in PATH, then in CUDA_HOME, CUDA_PATH and /usr/local/cuda.
  virtual std::optional<std::string> search_for(std::string_view program) = 0;

  // "cuda-gdb", "nvdisasm", "ncu"…: the one chosen by flag, else the one found.
  std::optional<std::string> find_tool(std::string_view name);
  // The same, or a failure that says how to get it.
  std::string require_tool(std::string_view name);
  void choose_tool(std::string_view name, std::string path);

  ProcessResult run(const Invocation& invocation, std::string_view input = {},
                    std::optional<Duration> limit = std::nullopt);

 private:
  std::map<std::string, std::optional<std::string>, std::less<>> tools_;
};

std::shared_ptr<Machine> local_machine();

}  // namespace warpsight
