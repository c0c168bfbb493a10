#pragma once

// Where nothing says what is mapped: which of a warp's global addresses must be the bad ones, given that some are.

#include <string>
#include <vector>

#include "debugger/diagnosis/faults/pointers.hpp"

namespace warpsight::faults {

// The driver maps device memory in pages of this size, so the addresses in one are all valid or all invalid.
constexpr std::uint64_t gpu_page = 2 << 20;

struct WarpAddresses {
  std::vector<dataflow::Bits> suspects;
  std::vector<Address> innocent;
  std::vector<Pointer> pointers;
  bool includes_bad_address = false;  // Else the bad address may have been replaced by a good one since.
};

struct Outliers {
  std::vector<std::size_t> guilty;  // Positions among the suspects.
  std::vector<std::size_t> doubtful;
  std::string reason;  // Follows "Inferred: ", with no full stop.
};

Outliers find_outliers(const WarpAddresses& addresses);

// How far an address is from the nearest pointer. No allocation is likely to reach `beyond`.
enum class Reach { near, middling, far, beyond };
Reach reach_of(const std::vector<Pointer>& pointers, dataflow::Bits address);

}  // namespace warpsight::faults
