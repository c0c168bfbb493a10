#include "debugger/machine/ptrace.hpp"

#include <fmt/format.h>
#include <linux/capability.h>

#include <algorithm>

#include "base/text.hpp"

namespace warpsight {
namespace {

std::string capability_cure(const PtraceRules& rules) {
  return rules.in_container ? "start the container with --cap-add=SYS_PTRACE (in Kubernetes, add SYS_PTRACE to "
                              "securityContext.capabilities) and debug as root"
                            : "run cuda-gdb as root with --via sudo";
}

// Those that no capability overrides.
std::optional<Obstacle> absolute_obstacle(const PtraceRules& rules) {
  if (rules.yama_scope >= 3) {
    return Obstacle{"kernel.yama.ptrace_scope is 3, which forbids all debugging.",
                    "Set kernel.yama.ptrace_scope=0 in /etc/sysctl.d and reboot: 3 can't be lowered while the machine "
                    "runs. GPU core dumps still work."};
  }
  if (rules.selinux_denies) {
    return Obstacle{"SELinux's deny_ptrace is on.", "Turn it off with 'sudo setsebool deny_ptrace 0'."};
  }
  return std::nullopt;
}

std::optional<Obstacle> confinement(const PtraceRules& rules) {
  if (rules.debugger.seccomp_filter) {
    return Obstacle{"A seccomp filter is in force, and may forbid ptrace.",
                    "Start the container with --cap-add=SYS_PTRACE --security-opt seccomp=unconfined."};
  }
  if (!rules.apparmor_profile.empty()) {
    return Obstacle{fmt::format("The AppArmor profile {} is enforced, and may forbid ptrace.", rules.apparmor_profile),
                    "Allow ptrace in it, or start the container with --security-opt apparmor=unconfined."};
  }
  return std::nullopt;
}

bool all_are(const std::array<std::uint64_t, 3>& ids, std::uint64_t id) { return std::ranges::count(ids, id) == 3; }

}  // namespace

bool ProcessStatus::may_trace_any() const { return ((effective_capabilities >> CAP_SYS_PTRACE) & 1) != 0; }

ProcessStatus parse_process_status(std::string_view text) {
  ProcessStatus status;
  for (auto line : split_lines(text)) {
    const auto key = take_word(line);
    const auto next_number = [&] { return parse_unsigned(take_word(line)).value_or(0); };
    const auto mask = [&] { return parse_unsigned(fmt::format("0x{}", line)).value_or(0); };
    if (key == "Name:") status.name = line;
    if (key == "State:" && !line.empty()) status.state = line.front();
    if (key == "Tgid:") status.process = static_cast<int>(next_number());
    if (key == "TracerPid:") status.tracer = static_cast<int>(next_number());
    if (key == "Uid:") std::ranges::generate(status.users, next_number);
    if (key == "Gid:") std::ranges::generate(status.groups, next_number);
    if (key == "CapPrm:") status.permitted_capabilities = mask();
    if (key == "CapEff:") status.effective_capabilities = mask();
    if (key == "Seccomp:") status.seccomp_filter = line == "2";
  }
  return status;
}

std::optional<ProcessStatus> process_status(Machine& machine, int pid) {
  const auto text = machine.read_file(fmt::format("/proc/{}/status", pid));
  return text ? std::optional(parse_process_status(*text)) : std::nullopt;
}

PtraceRules ptrace_rules(Machine& machine) {
  Tasks tasks;
  const auto reading = [&](const char* path) {
    return tasks.spawn([&machine, path] { return machine.read_file(path); });
  };
  const auto status = reading("/proc/self/status");
  const auto yama = reading("/proc/sys/kernel/yama/ptrace_scope");
  const auto selinux = reading("/sys/fs/selinux/booleans/deny_ptrace");
  const auto enforcing = reading("/sys/fs/selinux/enforce");
  const auto label = reading("/proc/self/attr/current");
  const auto container_signs = {reading("/.dockerenv"), reading("/run/.containerenv"),
                                reading("/var/run/secrets/kubernetes.io/serviceaccount/namespace")};

  PtraceRules rules{.debugger = parse_process_status(status.get().value_or(""))};
  rules.yama_scope = static_cast<int>(parse_unsigned(trim(yama.get().value_or(""))).value_or(0));
  rules.selinux_denies = selinux.get().value_or("").starts_with('1') && enforcing.get().value_or("").starts_with('1');
  const auto profile = label.get().value_or("");
  if (const auto mode = profile.find(" (enforce)"); mode != std::string::npos)
    rules.apparmor_profile = profile.substr(0, mode);
  rules.in_container = std::ranges::any_of(container_signs, [](const auto& sign) { return sign.get().has_value(); });
  return rules;
}

std::optional<Obstacle> obstacle_to_attaching(const PtraceRules& rules) {
  if (auto obstacle = absolute_obstacle(rules)) return obstacle;
  if (rules.yama_scope == 0 || rules.debugger.may_trace_any()) return std::nullopt;
  return Obstacle{
      rules.yama_scope == 1
          ? "kernel.yama.ptrace_scope is 1: without CAP_SYS_PTRACE, a debugger may trace only what it started."
          : "kernel.yama.ptrace_scope is 2: debugging takes CAP_SYS_PTRACE.",
      fmt::format("Lift it with 'sudo sysctl kernel.yama.ptrace_scope=0'{}, or {}.",
                  rules.in_container ? " on the host" : "", capability_cure(rules))};
}

Obstacle cause_of_refusal(const PtraceRules& rules, const ProcessStatus& target) {
  if (target.tracer != 0) {
    return {fmt::format("Process {} is tracing it already, and a process can have one debugger.", target.tracer),
            "Detach or end that one first."};
  }
  if (auto obstacle = absolute_obstacle(rules)) return *obstacle;
  const auto& debugger = rules.debugger;
  if (!debugger.may_trace_any()) {
    if (!all_are(target.users, debugger.users[0])) {
      const auto other = *std::ranges::find_if(target.users, [&](auto user) { return user != debugger.users[0]; });
      return {fmt::format("It runs as user {}, and you are user {} without CAP_SYS_PTRACE.", other, debugger.users[0]),
              fmt::format("Become that user, or {}.", capability_cure(rules))};
    }
    if (!all_are(target.groups, debugger.groups[0]) ||
        (target.permitted_capabilities & ~debugger.permitted_capabilities) != 0) {
      return {"It has a group or capabilities that you lack, so tracing it takes CAP_SYS_PTRACE.",
              fmt::format("To get that, {}.", capability_cure(rules))};
    }
  }
  if (auto obstacle = obstacle_to_attaching(rules)) return *obstacle;
  if (auto obstacle = confinement(rules)) return *obstacle;
  if (debugger.may_trace_any()) {
    return {
        "No rule that can be seen from here forbids it.",
        "It may be a kernel thread, or belong to an outer user namespace. 'dmesg' shows security modules' refusals."};
  }
  return {"No rule that can be seen from here forbids it, so it may have made itself undumpable (PR_SET_DUMPABLE).",
          fmt::format("Tracing it then takes CAP_SYS_PTRACE: {}.", capability_cure(rules))};
}

Obstacle cause_of_launch_refusal(const PtraceRules& rules) {
  if (auto obstacle = absolute_obstacle(rules)) return *obstacle;
  if (auto obstacle = obstacle_to_attaching(rules); obstacle && rules.yama_scope == 2) return *obstacle;
  if (auto obstacle = confinement(rules)) return *obstacle;
  return {"No rule that can be seen from here forbids ptrace.", "Check that SHELL names a working shell."};
}

}  // namespace warpsight
