#include "debugger/session/readable_memory.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace warpsight {

std::vector<std::uint8_t> read_readable_start(Session& session, const Focus& focus, MemoryLocation location,
                                              std::size_t size) {
  session.require_stopped();
  std::vector<std::uint8_t> bytes;
  // Each failure halves the reads, so the end is found in about log2(size) of them.
  for (auto part = size; part > 0; part = std::min(part, size - bytes.size())) {
    try {
      const auto more = read_memory(session, focus, location, part);
      if (more.empty()) break;
      bytes.insert(bytes.end(), more.begin(), more.end());
      location.address += more.size();
    } catch (const Error&) {
      part /= 2;
    }
  }
  return bytes;
}

}  // namespace warpsight
