#include "debugger/unattended/hang_watch.hpp"

#include <algorithm>
#include <csignal>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/unattended/look.hpp"
#include "debugger/unattended/suspicion.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

class HangWatch {
 public:
  HangWatch(Job& job, const RunRequest& request, std::string dump_prefix)
      : job_(job), request_(request), limit_(*request.hang_after), dump_prefix_(std::move(dump_prefix)) {}

  std::map<int, Report> watch() {
    while (reports_.empty() && !job_.exited().wait_for(std::clamp<Duration>(limit_ / 4, 250ms, 10s))) {
      take_a_round();
    }
    // For the ranks that fell still a moment after the first.
    if (!reports_.empty()) take_a_round();
    return std::move(reports_);
  }

 private:
  void take_a_round() {
    const auto pulses = take_pulses(*request_.debugger.machine, job_.processes());
    // The ranks of a job hang together, and are best seen together.
    Tasks tasks;
    std::vector<Future<>> looks;
    for (const int process : suspicion_.update(pulses, Clock::now())) {
      if (!reports_.contains(process)) looks.push_back(tasks.spawn([this, process] { examine(process); }));
    }
    for (const auto& look : looks) look.get();
  }

  void examine(int process) {
    if (!gpu_may_be_busy(*request_.debugger.machine, process)) {
      suspicion_.excuse(process, Clock::now());
      return;
    }
    const auto started = Clock::now();
    const int interrupts = job_.interrupts();
    const auto interrupted = [&] { return job_.interrupts() != interrupts; };
    try {
      // The pulse says that the launch is old, but only what cuda-gdb sees may end a job.
      auto result =
          look_at(request_.debugger, {process, std::min<Duration>(limit_, 10s), dump_prefix_ + std::to_string(process),
                                      [&] { return interrupted() || job_.exited().ready(); }});
      if (result.report) {
        reports_[process] = std::move(*result.report);
        return;
      }
      tell_once(process,
                fmt::format("Process {} seemed stuck, but {}. It runs on. The look has turned off its dumps, so "
                            "a later fault in it will not be explained: a longer --hang-after avoids that.",
                            process, result.finding));
    } catch (const Error& error) {
      if (std::ranges::count(job_.processes(), process) == 0) return;
      tell_once(process, fmt::format("Process {} may be hung, but is left running, since that can't be confirmed: {}",
                                     process, trim(error.what())));
    }
    if (interrupted()) job_.signal({process}, SIGINT);
    suspicion_.acquit(process, started, Clock::now());
  }

  void tell_once(int process, const std::string& text) {
    if (told_.insert(process).second) request_.notice(text);
  }

  Job& job_;
  const RunRequest& request_;
  Duration limit_;
  std::string dump_prefix_;
  Suspicion suspicion_{limit_};
  std::set<int> told_;
  std::map<int, Report> reports_;
};

}  // namespace

std::map<int, Report> watch_for_hangs(Job& job, const RunRequest& request, const std::string& dump_prefix) {
  return HangWatch(job, request, dump_prefix).watch();
}

}  // namespace warpsight
