#include "debugger/evidence/sampled_memory.hpp"

namespace warpsight {

MemoryRead DumpWithSamples::read(const Warp& warp, LaneId lane, MemoryLocation location, std::size_t size) {
  auto found = dump_.read(warp, lane, location, size);
  // A sample doesn't say which thread read it, so it can't stand for memory that differs between threads.
  const bool is_common = location.space == MemorySpace::global || location.space == MemorySpace::generic ||
                         location.space == MemorySpace::constant;
  if (!std::holds_alternative<Unreadable>(found) || !is_common) return found;

  for (const auto& sample : samples_) {
    if (sample.space != location.space || sample.bank != location.bank) continue;
    const auto offset = location.address - sample.address;
    if (!sample.bytes && offset == 0 && size >= sample.size) return Unmapped{};
    if (sample.bytes && offset <= sample.size && size <= sample.size - offset) {
      const auto part = std::string_view(*sample.bytes).substr(offset, size);
      return std::vector<std::uint8_t>(part.begin(), part.end());
    }
  }

  const Warp* const same_warp = live_ != nullptr ? live_->warp_at(warp.slot) : nullptr;
  if (same_warp == nullptr) return found;
  found = live_->read(*same_warp, lane, location, size);
  if (std::holds_alternative<Unreadable>(found)) return found;
  auto& sample = samples_.emplace_back(location.space, location.bank, location.address, size);
  if (const auto* const bytes = std::get_if<std::vector<std::uint8_t>>(&found)) {
    sample.bytes.emplace(bytes->begin(), bytes->end());
  }
  return found;
}

}  // namespace warpsight
