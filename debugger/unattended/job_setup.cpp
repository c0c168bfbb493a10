#include "debugger/unattended/job_setup.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/history/status.hpp"
#include "debugger/machine/dump_environment.hpp"
#include "debugger/machine/gpu_platform.hpp"
#include "debugger/unattended/driver_dumps.hpp"
#include "debugger/unattended/python_stack.hpp"

namespace warpsight {
namespace {

std::string variable_on(Machine& machine, const std::string& name) {
  if (machine.is_local()) return environment_variable(name);
  return machine.run({{"sh", "-c", "printf %s \"$" + name + "\""}}).output;
}

// CUDA and nvidia-smi number a workstation's GPUs alike unless they are of different models.
std::vector<std::size_t> visible_displays(Machine& machine) {
  auto displays = gpus_with_displays(machine);
  const auto visible = displays.empty() ? "" : variable_on(machine, "CUDA_VISIBLE_DEVICES");
  if (visible.empty()) return displays;
  std::erase_if(displays, [&](std::size_t gpu) {
    return std::ranges::none_of(split(visible, ','), [&](auto word) { return parse_unsigned(trim(word)) == gpu; });
  });
  return displays;
}

std::optional<Obstacle> obstacle_of_platform(Machine& machine, const GpuPlatform& platform) {
  const auto obstacles =
      obstacles_to_gpu_attach(platform, platform.driver ? visible_displays(machine) : std::vector<std::size_t>());
  return obstacles.empty() ? std::nullopt : std::optional(obstacles.front());
}

std::optional<Obstacle> obstacle_of_machine(Machine& machine) {
  if (!machine.find_tool("cuda-gdb")) {
    return Obstacle{fmt::format("There is no cuda-gdb on {}.", machine.name()),
                    "Install it, or name it with --cuda-gdb PATH."};
  }
  auto rules = ptrace_rules(machine);
  // The job's processes name us as their tracer, which admits a cuda-gdb that descends from us.
  if (machine.is_local() && rules.yama_scope == 1) rules.yama_scope = 0;
  return obstacle_to_attaching(rules);
}

void add_dump_variables(Machine& machine, const GpuPlatform& platform, const Scratch& scratch, JobSetup& setup) {
  auto& environment = setup.invocation.environment;
  const auto chosen = variable_on(machine, "CUDA_COREDUMP_GENERATION_FLAGS");
  const auto content = dump_content_environment(platform.driver, chosen);
  setup.wants_whole_dumps = !contains(content.front().second, "skip_global_memory");
  environment.insert(environment.end(), content.begin(), content.end());
  environment.insert(environment.end(), {{"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1"},
                                         {"CUDA_COREDUMP_FILE", driver_dump_pattern(scratch)}});
  // Given both, the driver would do neither.
  if (!variable_on(machine, "CUDA_DEVICE_WAITS_ON_EXCEPTION").empty()) {
    environment.emplace_back("CUDA_DEVICE_WAITS_ON_EXCEPTION", "0");
  }
}

}  // namespace

std::optional<Obstacle> add_library(const RunRequest& request, Scratch& scratch, JobSetup& setup) {
  if (!request.keeps_history) return Obstacle{"The job ran without warpsight's library.", "Leave out --no-history."};
  auto& machine = *request.debugger.machine;
  try {
    std::ranges::move(history::install_library(machine, scratch, variable_on(machine, "LD_PRELOAD")),
                      std::back_inserter(setup.invocation.environment));
  } catch (const Error& error) {
    return Obstacle{"The job ran without warpsight's library.", error.what()};
  }
  setup.history_folder = scratch.path();
  return std::nullopt;
}

JobSetup prepare_job(const RunRequest& request, Scratch& scratch) {
  auto& machine = *request.debugger.machine;
  if (request.hang_after || request.debug) machine.require_tool("cuda-gdb");
  const auto platform = gpu_platform(machine);
  const auto of_platform = obstacle_of_platform(machine, platform);
  JobSetup setup{.invocation = {request.command},
                 .obstacle_to_attach = of_platform ? of_platform : obstacle_of_machine(machine)};
  auto& environment = setup.invocation.environment;

  add_dump_variables(machine, platform, scratch, setup);
  install_python_hook(scratch);
  const auto python_path = variable_on(machine, "PYTHONPATH");
  environment.emplace_back("PYTHONPATH", scratch.path() + (python_path.empty() ? "" : ":" + python_path));
  if (machine.is_local()) environment.emplace_back("WARPSIGHT_TRACER", std::to_string(getpid()));

  setup.obstacle_to_live = add_library(request, scratch, setup);
  if (setup.obstacle_to_attach) setup.obstacle_to_live = setup.obstacle_to_attach;
  if (request.uses_driver_dumps)
    setup.obstacle_to_live = Obstacle{"No debugger was to be attached.", "Leave out --driver-dumps."};
  environment.emplace_back("WARPSIGHT_CATCH", setup.obstacle_to_live ? "0" : "1");

  if (request.debug && setup.obstacle_to_live) {
    fail("--debug needs to catch the process live. {} {}", setup.obstacle_to_live->rule, setup.obstacle_to_live->cure);
  }
  if (const auto& obstacle = setup.obstacle_to_attach; obstacle && request.hang_after) {
    request.notice(fmt::format("--hang-after can tell where the job is, but can't confirm a hung kernel. {} {}",
                               obstacle->rule, obstacle->cure));
  } else if (of_platform) {
    request.notice(fmt::format("Faults will be read from the driver's dumps. {} {}", obstacle->rule, obstacle->cure));
  }
  return setup;
}

}  // namespace warpsight
