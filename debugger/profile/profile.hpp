#pragma once

// What a run of a program did with the caches: the GPU's per kernel, or the CPU's per function.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "debugger/machine/machine.hpp"
#include "debugger/profile/metrics.hpp"
#include "debugger/profile/ncu_csv.hpp"

namespace warpsight {

struct ProfiledCommand {
  std::vector<std::string> arguments;
  Process::Handlers handlers;  // For what the command itself prints.
  // Connects input and signals, and waits for the end. Left empty, the command has no input.
  std::function<void(Process&)> attend;
};

struct GpuProfileRequest {
  std::vector<std::string> metrics;  // As resolve_metrics takes them. Empty for the standard ones.
  std::string kernel;                // Part of a name.
  int launches = 0;                  // How many to measure. 0: all.
};

enum class GpuCache { l1, l2 };

struct KernelProfile {
  std::string name;
  std::uint64_t launches = 0;
  // Over all launches: counts are summed, hit rates weighted by lookups, and other ratios by time.
  std::vector<Measurement> measurements;

  std::optional<double> value(std::string_view metric) const;
  // From the counts of hits and misses where there are both. ncu's own rate comes from another replay of the kernel
  // than its count of misses, and can be some points away from them.
  std::optional<double> hit_percent(GpuCache cache) const;
  // How many 32-byte sectors a warp's access to global memory touches. 4 is the least for 4 bytes a thread.
  std::optional<double> sectors_per_request() const;
};

struct GpuProfile {
  std::vector<KernelProfile> kernels;  // The longest-running first.
  std::vector<MetricRequest> asked;
  ExitStatus status;
  std::vector<std::string> problems;  // ncu's own errors, after which it still gave figures.
};

// Fails with the cause and the cure when ncu is missing or can't measure.
GpuProfile profile_gpu(Machine& machine, const ProfiledCommand& command, const GpuProfileRequest& request);
// From what `ncu --csv` printed some other time.
GpuProfile profile_from_csv(std::string_view text, const GpuProfileRequest& request);

struct CacheCounts {
  std::optional<std::uint64_t> accesses;
  std::optional<std::uint64_t> misses;

  std::optional<std::uint64_t> hits() const;
  std::optional<double> hit_percent() const;
};

struct FunctionProfile {
  std::string name;
  CacheCounts first_level;  // For data.
  CacheCounts last_level;
};

struct HostProfile {
  enum class Source { perf, cachegrind };

  Source source = Source::perf;
  std::string why_not_perf;
  std::vector<FunctionProfile> functions;  // Most misses first.
  ExitStatus status;
};

HostProfile profile_host(Machine& machine, const ProfiledCommand& command);

// Runs `tool` with the command after it. Fails if the command doesn't exist.
ExitStatus run_under(Machine& machine, std::vector<std::string> tool, const ProfiledCommand& command,
                     Process::Handlers handlers);

}  // namespace warpsight
