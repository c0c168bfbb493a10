#pragma once

// Which of Linux's rules keep one process from debugging another, and how each is lifted.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "debugger/machine/machine.hpp"

namespace warpsight {

// From /proc/PID/status.
struct ProcessStatus {
  std::string name;
  char state = '?';
  int process = 0;  // Differs from the number asked about when that is a thread's.
  int tracer = 0;
  std::array<std::uint64_t, 3> users{};  // Real, effective and saved.
  std::array<std::uint64_t, 3> groups{};
  std::uint64_t permitted_capabilities = 0;
  std::uint64_t effective_capabilities = 0;
  bool seccomp_filter = false;

  bool may_trace_any() const;  // CAP_SYS_PTRACE
};

ProcessStatus parse_process_status(std::string_view text);
// Empty if there is no such process.
std::optional<ProcessStatus> process_status(Machine& machine, int pid);

// What holds for a debugger started on that machine.
struct PtraceRules {
  ProcessStatus debugger;
  int yama_scope = 0;
  bool selinux_denies = false;
  std::string apparmor_profile;  // Empty unless one is enforced.
  bool in_container = false;
};

PtraceRules ptrace_rules(Machine& machine);

struct Obstacle {
  std::string rule;
  std::string cure;
};

// What stops an attach even to a process of our own user.
std::optional<Obstacle> obstacle_to_attaching(const PtraceRules& rules);
// Why the kernel refused. If no rule is known to apply, what remains possible.
Obstacle cause_of_refusal(const PtraceRules& rules, const ProcessStatus& target);
// Why a debugger can't trace a program that it starts itself.
Obstacle cause_of_launch_refusal(const PtraceRules& rules);

}  // namespace warpsight
