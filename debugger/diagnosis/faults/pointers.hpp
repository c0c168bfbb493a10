#pragma once

// The addresses that a kernel was given, which are the references for judging any other.

#include <string>
#include <vector>

#include "debugger/dataflow/warp_facts.hpp"

namespace warpsight::faults {

struct Pointer {
  std::string name;  // "parameter 2", "the pointer at offset 8 of parameter 1", "device_table"
  Address value = 0;
  bool is_base = false;  // The faulting address is computed from it.
  bool is_null = false;
  std::optional<std::uint64_t> constant;  // Its offset in constant bank 0.
};

std::vector<Pointer> known_pointers(dataflow::WarpFacts& warp);
// Marks those that are among the words of constant bank 0 at these offsets.
void mark_bases(std::vector<Pointer>& pointers, const std::vector<std::uint64_t>& constants);

// How far apart they are at least, whatever the unknown bits are.
std::uint64_t least_distance(dataflow::Bits address, Address reference);

// The nearest base, or else the nearest pointer of all. Null if there is none.
const Pointer* nearest_pointer(const std::vector<Pointer>& pointers, dataflow::Bits address);

}  // namespace warpsight::faults
