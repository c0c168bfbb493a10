#pragma once

// Reads the Python stacks of a process through /proc/PID/mem. That needs no debugger, so it doesn't pause the process,
// and it works on a forked child of a CUDA process, on which cuda-gdb hangs.

#include <map>
#include <string>
#include <vector>

#include "debugger/session/python_frames.hpp"
#include "debugger/unattended/process_facts.hpp"

namespace warpsight {

class PythonProcesses {
 public:
  explicit PythonProcesses(Machine& machine) : machine_(machine) {}

  // Empty if it is no Python process, or can't be read. A thread that runs meanwhile can spoil the reading.
  std::vector<PythonThread> threads(int pid, const ProcessFacts& facts);

 private:
  struct Exports {
    bool is_relocated = false;
    std::map<std::string, Address, std::less<>> symbols;
  };

  const Exports& exports_of(int pid, const std::string& file);

  Machine& machine_;
  std::map<std::string, Exports> exports_;  // By file.
};

}  // namespace warpsight
