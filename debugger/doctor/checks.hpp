#pragma once

// The doctor's checks. Those that take no Machine only judge what they are given.

#include <map>

#include "debugger/doctor/doctor.hpp"
#include "debugger/inspect/binary.hpp"
#include "debugger/machine/gpu_platform.hpp"
#include "debugger/machine/gpus.hpp"
#include "debugger/machine/ptrace.hpp"
#include "debugger/machine/versions.hpp"

namespace warpsight::doctor {

using Environment = std::map<std::string, std::string>;

// A tool that takes longer than this is reported as broken.
constexpr std::chrono::seconds tool_time_limit(60);

// toolkit_checks.cpp
struct DebuggerFinding {
  Finding finding;
  std::optional<Release> release;
};
DebuggerFinding check_cuda_gdb(Machine& machine);
Finding check_tool(Machine& machine, const std::string& name);
// Empty on a processor that everything works on.
std::optional<Finding> check_processor(Machine& machine);
Finding check_launching(Machine& machine, const PtraceRules& rules);
Finding check_attaching(const PtraceRules& rules);

// driver_checks.cpp
Finding check_gpus(const InstalledGpus& installed, const Environment& environment, bool in_container);
Finding check_versions(std::optional<Release> debugger, const InstalledGpus& installed);
// `library` is where libcudadebugger.so.1 leads, or empty.
Finding check_debugger_library(const std::string& library, const InstalledGpus& installed, bool in_container);
std::string find_debugger_library(Machine& machine);
Finding check_displays(const InstalledGpus& installed, const std::vector<std::size_t>& displays);
std::vector<Finding> check_gpu_attach(const GpuPlatform& platform, const std::vector<std::size_t>& displays);

// dump_settings.cpp
std::vector<Finding> check_dump_settings(Machine& machine, const Environment& environment,
                                         std::optional<Release> driver);

// program_checks.cpp
std::vector<Finding> check_program(Binary& binary, const std::string& path, const InstalledGpus& installed);
// Builds a kernel, stops in it, and reads a variable.
Finding check_stop_in_kernel(const std::shared_ptr<Machine>& machine);

// What that release lacks, each sentence after a newline. Empty if it lacks nothing that a user would miss.
std::string limits_of(Component component, std::optional<Release> release);
// The last lines that a tool printed, on one line.
std::string last_words(const ProcessResult& result);

}  // namespace warpsight::doctor
