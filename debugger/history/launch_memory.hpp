#pragma once

// Memory as one kernel was given it: each address means what it did when the kernel was launched, or captured.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/history/allocation_entries.hpp"
#include "debugger/history/launch_match.hpp"

namespace warpsight::history {

class LaunchMemory {
 public:
  // `matches` are the launches that the kernel may be, perhaps none. `parameters` are its own, if they could be read.
  LaunchMemory(const History& history, const std::vector<LaunchMatch>& matches, std::string_view parameters,
               Sources& sources);

  const History& history() const { return history_; }
  const std::vector<LaunchMatch>& matches() const { return matches_; }
  // Its parameters, 8 bytes at a time.
  const std::vector<Address>& words() const { return words_; }

  // Null unless it is the same one for every launch that the kernel may be.
  const agent::Allocation* entry_for(Address address) const;
  // The driver's allocation around that.
  const agent::Allocation* segment_for(Address address) const;
  // Whether the driver had it back when the kernel ran. A block that has only gone back to its pool can still be read.
  bool was_unmapped(Address address) const;
  Allocation value_of(const agent::Allocation& entry, Address address, bool is_freed = false) const;
  std::optional<Tensor> tensor_at(Address address) const;

 private:
  HostStack where_array_was_made(const agent::Allocation& entry) const;

  const History& history_;
  const std::vector<LaunchMatch>& matches_;
  std::vector<Address> words_;
  Sources& sources_;
};

std::vector<Address> words_of(std::string_view parameters);

// " at model.py:9", or nothing.
std::string site_suffix(const HostStack& stack);
// "weights" or "The allocation", to start a sentence with.
std::string as_subject(const Allocation& allocation);

}  // namespace warpsight::history
