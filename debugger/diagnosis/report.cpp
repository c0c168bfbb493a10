#include "debugger/diagnosis/report.hpp"

#include <algorithm>

namespace warpsight {

std::string_view name_of(Certainty certainty) {
  switch (certainty) {
    case Certainty::proven: return "proven";
    case Certainty::inferred: return "inferred";
    case Certainty::unknown: break;
  }
  return "unknown";
}

std::string_view name_of(WaitState state) {
  switch (state) {
    case WaitState::block_barrier: return "block_barrier";
    case WaitState::named_barrier: return "named_barrier";
    case WaitState::cluster_barrier: return "cluster_barrier";
    case WaitState::mbarrier: return "mbarrier";
    case WaitState::warp_sync: return "warp_sync";
    case WaitState::spinning: return "spinning";
    case WaitState::lock: return "lock";
    case WaitState::sleeping: return "sleeping";
    case WaitState::dependency: return "dependency";
    case WaitState::computing: return "computing";
    case WaitState::unknown: break;
  }
  return "unknown";
}

std::string_view name_of(MemorySpace space) {
  switch (space) {
    case MemorySpace::global: return "global";
    case MemorySpace::shared: return "shared";
    case MemorySpace::local: return "local";
    case MemorySpace::constant: return "constant";
    case MemorySpace::parameter: return "parameter";
    case MemorySpace::generic: break;
  }
  return "generic";
}

std::string_view name_of(Progress progress) {
  switch (progress) {
    case Progress::advancing: return "advancing";
    case Progress::busy: return "busy";
    case Progress::stalled: return "stalled";
    case Progress::unknown: break;
  }
  return "unknown";
}

const Frame* leading_frame(const std::vector<Frame>& frames) {
  auto found = std::ranges::find_if(frames, is_user_code);
  if (found == frames.end()) found = std::ranges::find_if(frames, [](const auto& f) { return !place(f).empty(); });
  if (found == frames.end()) found = frames.begin();
  return found == frames.end() ? nullptr : &*found;
}

std::optional<ThreadPlace> thread_to_show(const Report& report) {
  if (report.culprit && !report.culprit->threads.empty()) return report.culprit->threads.front().place;
  if (report.hang && !report.hang->groups.empty()) return report.hang->groups.front().representative;
  return std::nullopt;
}

}  // namespace warpsight
