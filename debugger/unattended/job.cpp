#include "debugger/unattended/job.hpp"

#include <csignal>

namespace warpsight {

void Job::end() {
  using namespace std::chrono_literals;
  const auto still_running_after = [&](Duration patience) {
    auto running = processes();
    for (const auto deadline = Clock::now() + patience; !running.empty() && Clock::now() < deadline;) {
      sleep_for(50ms);
      running = processes();
    }
    return running;
  };
  // A `tee` or a log shipper may have a little left to write.
  if (const auto running = still_running_after(exited().ready() ? 500ms : 0ms); !running.empty()) {
    signal(running, SIGTERM);
    still_running_after(2s);
  }
  kill_all();
}

std::unique_ptr<Job> start_job(const std::shared_ptr<Machine>& machine, const Invocation& invocation) {
  return machine->is_local() ? start_local_job(invocation) : start_relayed_job(machine, invocation);
}

}  // namespace warpsight
