#pragma once

// A light dump doesn't say what is mapped. This picks the bad ones among a warp's global addresses by comparing them.

#include <string>
#include <vector>

#include "debugger/diagnosis/faults/pointers.hpp"

namespace warpsight::faults {

// The driver maps device memory in pages of this size, so the addresses in one are all valid or all invalid.
constexpr std::uint64_t gpu_page = 2 << 20;

// Of any GPU of an architecture, such as 90. A dump doesn't record the size of the device's own.
std::uint64_t largest_memory(std::uint32_t architecture);

struct WarpAddresses {
  std::vector<dataflow::Bits> suspects;
  std::vector<Address> innocent;
  std::vector<Pointer> pointers;
  bool includes_bad_address = false;  // Else the bad address may have been replaced by a good one since.
  std::uint64_t memory_size = 0;      // No array is larger.
};

struct Outliers {
  std::vector<std::size_t> guilty;  // Positions among the suspects.
  std::vector<std::size_t> doubtful;
  std::string reason;  // Follows "Inferred: ", with no full stop.
};

Outliers find_outliers(const WarpAddresses& addresses);

// How far an address is from the nearest pointer.
enum class Reach { near, middling, far };
Reach reach_of(const std::vector<Pointer>& pointers, dataflow::Bits address);

}  // namespace warpsight::faults
