#pragma once

// Which allocation, and which tensor, an address belongs to.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "debugger/history/history.hpp"

namespace warpsight::history {

// The framework's block that held the address at that time, or else the driver's allocation, or else the one that had
// held it last. `freed_at` is set if it had been freed by then. Without a time, the answer is for now.
std::optional<Allocation> allocation_at(const History& history, Address address,
                                        std::optional<std::uint64_t> time = {});

// The allocation in use that was most recently seen under that variable's name.
std::optional<Allocation> find_tensor(const History& history, std::string_view name);

}  // namespace warpsight::history
