#pragma once

#include <memory>

#include "debugger/targets/live_snapshot.hpp"

namespace warpsight {

// Owns the Snapshot of the present stop, and what cuda-gdb said of its cause.
class GpuState {
 public:
  GpuState(gdb::Link& link, Machine& machine) : link_(link), cubins_(machine) {}

  // A new one for each epoch, unless a dump is read directly.
  std::shared_ptr<Snapshot> snapshot();
  GpuFocus thread_at(const Warp& warp, LaneId lane);

  const StopCause& cause() const { return cause_; }
  void set_cause(const StopCause& cause);
  // Reading a dump ourselves is much faster than asking cuda-gdb about it.
  void read_directly(std::shared_ptr<Snapshot> dump) { dump_ = std::move(dump); }
  Snapshot* dump_read_directly() const { return dump_.get(); }
  // For a new process or dump.
  void reset();

 private:
  gdb::Link& link_;
  gdb::CubinFiles cubins_;
  StopCause cause_;
  std::shared_ptr<Snapshot> dump_;
  std::shared_ptr<Snapshot> live_;
  std::uint64_t live_epoch_ = 0;
};

}  // namespace warpsight
