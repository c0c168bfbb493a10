#pragma once

// When a process is worth a look with cuda-gdb. A look pauses it for seconds, and turns its dumps off for good.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "debugger/unattended/pulse.hpp"

namespace warpsight {

class Suspicion {
 public:
  explicit Suspicion(Duration hang_after) : hang_after_(hang_after) {}

  // The processes whose GPU work has stood still for long enough.
  std::vector<int> update(const Pulses& pulses, Clock::time_point now);
  // Its GPU is idle, so it is the host that takes its time.
  void excuse(int process, Clock::time_point now);
  // After a look that found no hang.
  void acquit(int process, Clock::time_point started, Clock::time_point now);

 private:
  struct Watched {
    std::optional<std::string> pulse;
    Clock::time_point due;         // When it will have been still for too long.
    Clock::time_point not_before;  // Keeps the cost of looks to a small share of the time.
  };

  Duration hang_after_;
  std::map<int, Watched> watched_;
};

}  // namespace warpsight
