#include "debugger/unattended/stall_timer.hpp"

#include <algorithm>

namespace warpsight {

std::vector<int> StallTimer::update(const Heartbeats& heartbeats, Clock::time_point now) {
  // A process with no heartbeat always seems still, so it is inspected seldom.
  constexpr auto least_wait_without_heartbeat = std::chrono::seconds(60);
  std::erase_if(watched_, [&](const auto& entry) { return !heartbeats.contains(entry.first); });
  std::vector<int> due;
  for (const auto& [process, heartbeat] : heartbeats) {
    const auto [entry, added] = watched_.try_emplace(process);
    auto& watched = entry->second;
    if (added || heartbeat != watched.heartbeat) watched = {heartbeat, now};
    const auto wait = heartbeat ? hang_after_ : std::max<Duration>(hang_after_, least_wait_without_heartbeat);
    if (now >= std::max(watched.moved + wait, not_before_)) due.push_back(process);
  }
  return due;
}

Duration StallTimer::still_for(int process, Clock::time_point now) const {
  const auto found = watched_.find(process);
  return found != watched_.end() && found->second.heartbeat ? now - found->second.moved : Duration::zero();
}

void StallTimer::rest(Duration time_paused, Clock::time_point now) {
  constexpr int rest_per_pause = 10;
  not_before_ = now + std::max(hang_after_, rest_per_pause * time_paused);
}

}  // namespace warpsight
