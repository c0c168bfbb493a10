#pragma once

// Decides when a process has been still for long enough to be worth an inspection, which may pause it for seconds.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/event_loop.hpp"

namespace warpsight {

// For each process that uses a GPU, something that changes while its work moves. It is empty where that can't be read.
using Heartbeats = std::map<int, std::optional<std::string>>;

class StallTimer {
 public:
  explicit StallTimer(Duration hang_after) : hang_after_(hang_after) {}

  // Returns the processes that are due for an inspection.
  std::vector<int> update(const Heartbeats& heartbeats, Clock::time_point now);
  // For how long its heartbeat has stood still. Zero if that isn't known.
  Duration still_for(int process, Clock::time_point now) const;
  // After an inspection that found no hang.
  void rest(Duration time_paused, Clock::time_point now);

 private:
  struct Watched {
    std::optional<std::string> heartbeat;
    Clock::time_point moved;
  };

  Duration hang_after_;
  std::map<int, Watched> watched_;
  Clock::time_point not_before_;  // Keeps the cost of inspections to a small share of the time.
};

}  // namespace warpsight
