#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "debugger/session/stack.hpp"

namespace warpsight {

// Some way to read a process. Both fail where they can't.
struct ProcessMemory {
  std::function<Address(std::string_view name)> symbol;
  std::function<std::vector<std::uint8_t>(Address address, std::size_t size)> read;
};

struct PythonThread {
  std::uint64_t system_id = 0;
  std::vector<Frame> frames;  // Innermost first.
  bool holds_gil = false;     // Never set before Python 3.12.
};

// Every thread that the interpreter knows. Empty where python_frames() would be.
std::vector<PythonThread> python_threads(const ProcessMemory& memory);

// A host thread's Python stack, innermost first, read from the interpreter's memory: a process that has faulted can't
// run code, and Python seldom comes with debug information. Empty unless it is CPython 3.11 to 3.14 with the GIL.
std::vector<Frame> python_frames(Session& session, const HostThread& thread);

}  // namespace warpsight
