#pragma once

// A -G build inlines what is marked __forceinline__, but unlike an optimised one doesn't say so in its line table. The
// calls are in .debug_info.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "debugger/binary/cubin.hpp"

namespace warpsight::sass {

struct InlinedCall {
  Address begin = 0;
  Address end = 0;
  std::string function;
  std::uint64_t file = 0;  // Of the call, as the line table numbers them.
  std::uint64_t line = 0;
};

// Gives the address that is written at that offset of the section, or nothing if it belongs to other code.
using AddressFilter = std::function<std::optional<Address>(Address written, std::size_t offset)>;

// A call comes before those inside it. What can't be parsed is left out.
std::vector<InlinedCall> read_inlined_calls(const Cubin& cubin, const Section& info, const AddressFilter& filter);

}  // namespace warpsight::sass
