#pragma once

#include <cstdint>
#include <vector>

#include "debugger/session/machine_state.hpp"

namespace warpsight {

// As many of the bytes as can be read from the start on, for a view that doesn't know where its memory ends.
std::vector<std::uint8_t> read_readable_start(Session& session, const Focus& focus, MemoryLocation location,
                                              std::size_t size);

}  // namespace warpsight
