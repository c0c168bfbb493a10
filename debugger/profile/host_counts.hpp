#pragma once

// Adds up what perf and cachegrind say of each function.

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/profile/profile.hpp"

namespace warpsight {

// perf's names for the first level's accesses and misses, and for the last level's.
using CacheEvents = std::array<std::string_view, 4>;
constexpr CacheEvents hardware_cache_events{"L1-dcache-loads", "L1-dcache-load-misses", "cache-references",
                                            "cache-misses"};

class HostCounts {
 public:
  // A cachegrind.out file.
  void add_cachegrind(std::string_view text);
  // From `perf report --stdio --sort sym -F period,sym -t '|'`.
  void add_perf_report(std::string_view text, const CacheEvents& events);

  // Most misses first.
  std::vector<FunctionProfile> functions() const;

 private:
  std::map<std::string, std::array<std::uint64_t, 4>, std::less<>> counts_;  // As in CacheEvents.
  std::array<bool, 4> measured_{};
};

// Samples those of the events that the machine has. Empty, with the reason in `refusal`, if that leaves no misses.
std::optional<HostProfile> profile_with_perf(Machine& machine, const ProfiledCommand& command,
                                             const CacheEvents& events, std::string& refusal);

}  // namespace warpsight
