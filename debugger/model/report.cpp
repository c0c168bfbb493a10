#include "debugger/model/report.hpp"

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

std::string_view name_of(CauseId id) {
  switch (id) {
    case CauseId::wrapped_offset: return "wrapped_offset";
    case CauseId::float_as_index: return "float_as_index";
    case CauseId::float_as_pointer: return "float_as_pointer";
    case CauseId::misaligned_parameter: return "misaligned_parameter";
    case CauseId::host_pointer: return "host_pointer";
    case CauseId::freed_memory: return "freed_memory";
    case CauseId::tensor_coordinate: return "tensor_coordinate";
    case CauseId::invalid_tensor_map: return "invalid_tensor_map";
    case CauseId::misaligned_shared_buffer: return "misaligned_shared_buffer";
    case CauseId::nan_from_host: return "nan_from_host";
    case CauseId::lock_holder_exited: return "lock_holder_exited";
    case CauseId::launch_cannot_start: return "launch_cannot_start";
    case CauseId::callback_blocked: return "callback_blocked";
    case CauseId::rank_missing: break;
  }
  return "rank_missing";
}

const Frame* leading_frame(const std::vector<Frame>& frames) {
  return frames.empty() ? nullptr : &*std::ranges::min_element(frames, {}, owner_of);
}

std::optional<ThreadPlace> thread_to_show(const Report& report) {
  if (report.culprit && !report.culprit->threads.empty()) return report.culprit->threads.front().place;
  if (report.hang && !report.hang->groups.empty()) return report.hang->groups.front().representative;
  return std::nullopt;
}

}  // namespace warpsight
