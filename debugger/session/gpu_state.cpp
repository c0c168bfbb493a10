#include "debugger/session/gpu_state.hpp"

#include "debugger/targets/threads.hpp"

namespace warpsight {

std::shared_ptr<Snapshot> GpuState::snapshot() {
  if (dump_) return dump_;
  if (!live_ || live_epoch_ != link_.epoch()) {
    live_ = gdb::make_live_snapshot(link_, cubins_, cause_);
    live_epoch_ = link_.epoch();
  }
  return live_;
}

GpuFocus GpuState::thread_at(const Warp& warp, LaneId lane) {
  const auto gpu = snapshot();
  return gdb::thread_at(link_, *gpu, cause_, warp, lane);
}

void GpuState::set_cause(const StopCause& cause) {
  cause_ = cause;
  live_.reset();
}

void GpuState::reset() {
  set_cause({});
  dump_.reset();
  cubins_.forget();
}

}  // namespace warpsight
