#include "debugger/unattended/suspicion.hpp"

#include <algorithm>

namespace warpsight {
namespace {

constexpr int rest_per_look = 20;
// With no pulse to go by, every busy process must be looked at in the end. The first look may take this long.
constexpr std::chrono::seconds supposed_look(3);

}  // namespace

std::vector<int> Suspicion::update(const Pulses& pulses, Clock::time_point now) {
  std::erase_if(watched_, [&](const auto& entry) { return !pulses.contains(entry.first); });
  std::vector<int> suspects;
  for (const auto& [process, pulse] : pulses) {
    const auto [entry, added] = watched_.try_emplace(process);
    auto& watched = entry->second;
    if (added && !pulse) watched.not_before = now + rest_per_look * supposed_look;
    if (added || pulse != watched.pulse) watched.due = now + hang_after_;
    watched.pulse = pulse;
    if (now >= std::max(watched.due, watched.not_before)) suspects.push_back(process);
  }
  return suspects;
}

void Suspicion::excuse(int process, Clock::time_point now) { watched_.at(process).due = now + hang_after_; }

void Suspicion::acquit(int process, Clock::time_point started, Clock::time_point now) {
  auto& watched = watched_.at(process);
  watched.due = now + hang_after_;
  watched.not_before = now + rest_per_look * (now - started);
}

}  // namespace warpsight
