#pragma once

// The doctor's checks. Those that take no Machine only judge.

#include <map>

#include "debugger/doctor/doctor.hpp"
#include "debugger/inspect/binary.hpp"
#include "debugger/machine/gpus.hpp"
#include "debugger/machine/ptrace.hpp"

namespace warpsight::doctor {

using Environment = std::map<std::string, std::string>;

// A tool that hangs is a finding too.
constexpr std::chrono::seconds tool_time_limit(60);

// toolkit_checks.cpp
struct DebuggerFinding {
  Finding finding;
  std::optional<Release> release;
};
DebuggerFinding check_cuda_gdb(Machine& machine);
Finding check_tool(Machine& machine, const std::string& name);
Finding check_launching(Machine& machine, const PtraceRules& rules);
Finding check_attaching(const PtraceRules& rules);

// driver_checks.cpp
Finding check_gpus(const InstalledGpus& installed, const Environment& environment, bool in_container);
Finding check_versions(std::optional<Release> debugger, const InstalledGpus& installed);
// `library` is where libcudadebugger.so.1 leads, or empty.
Finding check_debugger_library(const std::string& library, const InstalledGpus& installed, bool in_container);
std::string find_debugger_library(Machine& machine);
// `displays` has nvidia-smi's display_active, a line for each GPU.
Finding check_displays(const InstalledGpus& installed, std::string_view displays);

// dump_settings.cpp
std::vector<Finding> check_dump_settings(Machine& machine, const Environment& environment);

// program_checks.cpp
std::vector<Finding> check_program(Binary& binary, const std::string& path, const InstalledGpus& installed);
// Builds a kernel, stops in it, and reads a variable.
Finding check_stop_in_kernel(const std::shared_ptr<Machine>& machine);

// The last lines that a tool printed, on one line.
std::string last_words(const ProcessResult& result);

}  // namespace warpsight::doctor
