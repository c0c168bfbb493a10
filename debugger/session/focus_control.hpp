#pragma once

#include "debugger/session/gpu_state.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

// Owns the selected thread and frame. cuda-gdb's own selection changes with every query, so it can't serve.
class FocusControl {
 public:
  FocusControl(gdb::Link& link, GpuState& gpu, Listeners& listeners) : link_(link), gpu_(gpu), listeners_(listeners) {}

  const Context& context() const { return context_; }

  // These check the request, and tell the listeners.
  GpuFocus resolve(const FocusRequest& request);
  void select(const FocusRequest& request);
  void select(HostFocus thread);
  void select_frame(int level);

  // These are for a change of the run state, of which the listeners are told anyway.
  void assume(const Context& context) { context_ = context; }
  // Selects the innermost frame of the user's own code: above __trap(), __assert_fail() or the driver's frames.
  void assume_user_frame();

 private:
  gdb::Link& link_;
  GpuState& gpu_;
  Listeners& listeners_;
  Context context_;
};

}  // namespace warpsight
