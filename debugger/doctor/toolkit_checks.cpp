#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/doctor/checks.hpp"
#include "debugger/machine/processor.hpp"
#include "debugger/machine/versions.hpp"

namespace warpsight::doctor {
namespace {

std::string install_cure(const std::string& tool) {
  const auto package = tool.starts_with("cuda-") ? tool : "cuda-" + tool;
  return fmt::format("Install the CUDA toolkit or just its package {}, or set CUDA_HOME{}.", package,
                     tool == "cuda-gdb" ? ", or name it with --cuda-gdb PATH" : "");
}

Finding not_found(const std::string& check, const std::string& tool) {
  return {check, Status::fail, tool + " is not in PATH, CUDA_HOME, CUDA_PATH or /usr/local/cuda.", install_cure(tool)};
}

std::string cure_for_start(const std::string& tool, std::string_view complaint) {
  if (tool == "cuda-gdb" && (contains(complaint, "python") || contains(complaint, "Python"))) {
    return "Install the Python that it asks for and unset PYTHONHOME, or use the build without Python: --cuda-gdb "
           "with the cuda-gdb-minimal beside it.";
  }
  if (contains(complaint, "shared libraries"))
    return "Install the library that it names, or add its folder to LD_LIBRARY_PATH.";
  return install_cure(tool);
}

std::string titled(const std::string& tool, std::optional<Release> release, const std::string& path) {
  return fmt::format("{}{} at {}.", tool, release ? " " + to_string(*release) : "", path);
}

}  // namespace

std::string limits_of(Component component, std::optional<Release> release) {
  std::string limits;
  for (const auto& range : version_table()) {
    if (range.component != component || range.without.empty() || has(range.capability, release)) continue;
    limits += fmt::format("\n{}", range.without);
  }
  return limits;
}

std::string last_words(const ProcessResult& result) {
  constexpr std::size_t most_lines = 3;
  std::vector<std::string> lines;
  for (const auto line : split_lines(trim(result.errors).empty() ? result.output : result.errors)) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
  return lines.empty() ? fmt::format("it {}.", result.status.describe()) : join(lines, " ");
}

DebuggerFinding check_cuda_gdb(Machine& machine) {
  const std::string tool = "cuda-gdb";
  const auto path = machine.find_tool(tool);
  if (!path) return {not_found("cuda_gdb", tool)};
  const auto failure = [&](const std::string& message, const std::string& cure) {
    return DebuggerFinding{{"cuda_gdb", Status::fail, message, cure}};
  };
  try {
    const auto exchange =
        machine.run({{*path, "-nx", "-q", "--interpreter=mi3"}}, "7-gdb-version\n-gdb-exit\n", tool_time_limit);
    if (!contains(exchange.output, "7^done")) {
      return failure(fmt::format("{} does not start: {}", *path, last_words(exchange)),
                     cure_for_start(tool, exchange.errors + exchange.output));
    }
    const auto banner = machine.run({{*path, "--version"}}, {}, tool_time_limit).output;
    if (!contains(banner, "NVIDIA")) return failure(*path + " is a gdb, but not NVIDIA's.", install_cure(tool));
    const auto release = release_in_banner(banner);
    if (const auto limits = limits_of(Component::cuda_gdb, release); !limits.empty()) {
      return {{"cuda_gdb", Status::warn, titled(tool, release, *path) + limits,
               "Use the newest cuda-gdb that the driver supports."},
              release};
    }
    return {{"cuda_gdb", Status::pass, titled(tool, release, *path)}, release};
  } catch (const Error& error) {
    return failure(error.what(), install_cure(tool));
  }
}

Finding check_tool(Machine& machine, const std::string& name) {
  const auto path = machine.find_tool(name);
  if (!path) return not_found(name, name);
  try {
    const auto banner = machine.run({{*path, "--version"}}, {}, tool_time_limit);
    if (banner.status.success()) return {name, Status::pass, titled(name, release_in_banner(banner.output), *path)};
    return {name, Status::fail, fmt::format("{} does not start: {}", *path, last_words(banner)),
            cure_for_start(name, banner.errors)};
  } catch (const Error& error) {
    return {name, Status::fail, error.what(), install_cure(name)};
  }
}

std::optional<Finding> check_processor(Machine& machine) {
  const auto processor = foreign_processor(machine);
  if (!processor) return std::nullopt;
  return Finding{
      "processor", Status::warn,
      fmt::format("The processor is {}, and warpsight's libraries for a job are built for {}. So there is no "
                  "history of launches and allocations, and no 'run --nan'.",
                  *processor, own_processor),
      "Debugging, dumps and 'run' work without them."};
}

Finding check_launching(Machine& machine, const PtraceRules& rules) {
  std::string complaint;
  try {
    const auto attempt = machine.run({{machine.require_tool("cuda-gdb"), "-nx", "-q", "--batch", "-ex", "run", "-ex",
                                       "print $_exitcode", "--args", "/bin/sh", "-c", "exit 42"}},
                                     {}, tool_time_limit);
    if (contains(attempt.output, "= 42"))
      return {"ptrace_launch", Status::pass, "cuda-gdb can start and trace a program."};
    complaint = last_words(attempt);
  } catch (const Error& error) {
    complaint = error.what();
  }
  const auto cause = cause_of_launch_refusal(rules);
  return {"ptrace_launch", Status::fail, fmt::format("cuda-gdb can't trace a program: {} {}", complaint, cause.rule),
          cause.cure};
}

Finding check_attaching(const PtraceRules& rules) {
  if (const auto obstacle = obstacle_to_attaching(rules))
    return {"ptrace_attach", Status::warn, obstacle->rule, obstacle->cure};
  return {"ptrace_attach", Status::pass,
          rules.debugger.may_trace_any() ? "With CAP_SYS_PTRACE, the rules allow attaching to any process."
                                         : "The rules allow attaching to your own processes."};
}

}  // namespace warpsight::doctor
