#pragma once

#include <memory>

#include "debugger/session/session.hpp"

namespace warpsight {

// A Snapshot whose facts come from cuda-gdb, each when it is first wanted. It must not outlive the session.
std::shared_ptr<Snapshot> make_live_snapshot(Session& session);

// Memory through cuda-gdb, or its refusal.
std::variant<std::vector<std::uint8_t>, std::string> try_read_memory(Session& session, const Focus& focus,
                                                                     MemoryLocation location, std::size_t size);

}  // namespace warpsight
