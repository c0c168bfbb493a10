#pragma once

// What the order of streams and events says about recorded operations.

#include <cstdint>
#include <map>
#include <vector>

#include "debugger/history/history_file.hpp"

namespace warpsight::history {

// For each stream, a time. It stands for that stream's operations up to then.
using StreamTimes = std::map<std::uint32_t, std::uint64_t>;

// Those operations, and all that must finish before they can. Oldest first.
std::vector<const agent::Operation*> with_predecessors(const HistoryFile& file, StreamTimes times);

// Those that no synchronisation has shown to be finished, oldest first.
std::vector<const agent::Operation*> unfinished_operations(const HistoryFile& file);

bool must_finish_before(const HistoryFile& file, const agent::Operation& first, const agent::Operation& second);

}  // namespace warpsight::history
