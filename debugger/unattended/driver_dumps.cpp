#include "debugger/unattended/driver_dumps.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {

std::string driver_dump_pattern(const Scratch& scratch) {
  // The driver reads % in a path as the start of a code.
  if (contains(scratch.path(), "%")) fail("TMPDIR must not hold a % sign: {}", scratch.path());
  return scratch.path() + "/dump.%p";
}

std::map<int, std::string> list_driver_dumps(Machine& machine, const Scratch& scratch) {
  const auto listing = machine.run({{"sh", "-c", R"(printf '%s\n' dump.*)"}, {}, scratch.path()}).output;
  std::map<int, std::string> dumps;
  for (const auto name : split_lines(listing)) {
    // A job that asks for gzip_compress itself gets dump.PID.gz.
    const auto parts = split(name, '.');
    const auto process = parts.size() > 1 ? parse_unsigned(parts[1]) : std::nullopt;
    if (process) dumps[static_cast<int>(*process)] = fmt::format("{}/{}", scratch.path(), name);
  }
  return dumps;
}

void await_driver_dumps(Machine& machine, const Scratch& scratch, Job& job) {
  using namespace std::chrono_literals;
  for (const auto deadline = Clock::now() + 60s; Clock::now() < deadline; sleep_for(200ms)) {
    const auto running = job.processes();
    if (running.empty()) return;
    const auto dumps = list_driver_dumps(machine, scratch);
    if (std::ranges::none_of(running, [&](int process) { return dumps.contains(process); })) return;
  }
}

}  // namespace warpsight
