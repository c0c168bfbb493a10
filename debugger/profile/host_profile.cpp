#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/profile/host_counts.hpp"
#include "debugger/profile/profile.hpp"

namespace warpsight {
namespace {

HostProfile profile_with_cachegrind(Machine& machine, const ProfiledCommand& command, const std::string& valgrind) {
  const auto scratch = machine.make_scratch();
  HostProfile profile{HostProfile::Source::cachegrind};
  profile.status = run_under(
      machine,
      {valgrind, "--tool=cachegrind", "--cache-sim=yes", "--trace-children=yes",
       "--cachegrind-out-file=" + scratch->path() + "/counts.%p", "--log-file=" + scratch->path() + "/log.%p", "--"},
      command, command.handlers);
  const auto gather = [&](std::string_view name) {
    return machine.run({{"sh", "-c", fmt::format("cat {}.*", name)}, {}, scratch->path()}).output;
  };
  HostCounts counts;
  counts.add_cachegrind(gather("counts"));
  profile.functions = counts.functions();
  if (profile.functions.empty()) {
    fail("valgrind {} and gave no counts. {}", profile.status.describe(), trim(gather("log")));
  }
  return profile;
}

}  // namespace

std::optional<HostProfile> profile_with_perf(Machine& machine, const ProfiledCommand& command,
                                             const CacheEvents& events, std::string& refusal) {
  const auto perf = machine.find_tool("perf");
  if (!perf) {
    refusal = "perf is not installed";
    return std::nullopt;
  }
  const auto scratch = machine.make_scratch();
  const auto samples = scratch->path() + "/perf.data";
  // Counting an event doesn't show that it can be sampled, so the trial is a real recording.
  std::vector<std::string> tool{*perf, "record", "--quiet", "--no-buildid-cache", "-o", samples};
  std::string complaints;
  bool has_misses = false;
  for (std::size_t at = 0; at < events.size(); ++at) {
    const auto event = fmt::format("{}:u", events.at(at));
    const auto trial = machine.run({{*perf, "record", "--no-buildid", "-o", samples, "-e", event, "--", "true"}});
    complaints += trial.errors;
    if (!trial.status.success()) continue;
    tool.insert(tool.end(), {"-e", event});
    has_misses |= at % 2 == 1;
  }
  if (!has_misses) {
    refusal = contains(complaints, "perf_event_paranoid")
                  ? "the CPU's counters are closed to this user (sysctl kernel.perf_event_paranoid=2 opens them; a "
                    "container also needs --cap-add=PERFMON)"
                  : "perf finds no cache counters on this machine, as is usual in a virtual one";
    return std::nullopt;
  }
  tool.emplace_back("--");
  HostProfile profile{.status = run_under(machine, std::move(tool), command, command.handlers)};
  const auto report =
      machine.run({{*perf, "report", "-i", samples, "--stdio", "--sort", "sym", "-F", "period,sym", "-t", "|"},
                   {{"LC_ALL", "C"}, {"PERF_CONFIG", "/dev/null"}}});
  if (!report.status.success()) fail("perf report {}: {}", report.status.describe(), trim(report.errors));
  HostCounts counts;
  counts.add_perf_report(report.output, events);
  profile.functions = counts.functions();
  return profile;
}

HostProfile profile_host(Machine& machine, const ProfiledCommand& command) {
  std::string refusal;
  if (auto measured = profile_with_perf(machine, command, hardware_cache_events, refusal)) return std::move(*measured);
  const auto valgrind = machine.find_tool("valgrind");
  if (!valgrind) {
    fail(
        "Can't count the CPU's cache misses: {}, and valgrind, which would simulate them, is not installed. Install "
        "valgrind or perf with the system's package manager.",
        refusal);
  }
  auto profile = profile_with_cachegrind(machine, command, *valgrind);
  profile.why_not_perf = refusal;
  return profile;
}

}  // namespace warpsight
