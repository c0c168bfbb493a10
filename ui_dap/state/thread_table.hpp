#pragma once

// The few threads that an editor lists. A host thread has gdb's number. The focused GPU thread always has the same
// number, whichever thread it is, so that an editor keeps its place as the focus moves.

#include <optional>
#include <vector>

#include "debugger/session/shown_stack.hpp"
#include "debugger/session/stack.hpp"
#include "ui_dap/protocol/arguments.hpp"

namespace warpsight::dap {

constexpr int gpu_focus_id = 1'000'000;  // The guilty threads, or a hang's groups, have the numbers after it.

class ThreadTable {
 public:
  explicit ThreadTable(Session& session) : session_(session) {}

  void on_new_stop();
  // Takes the session's focus for the focused GPU thread, if it is on the GPU.
  void follow_focus();

  // While the program runs, it has only the host's threads, as they were at the last stop.
  Json list(bool is_running);
  int id_of_session_focus() const;
  const std::optional<GpuFocus>& gpu_focus() const { return gpu_focus_; }
  // Fails for a number that is not listed.
  Focus focus_of(std::int64_t id);
  // Moves the session's focus and frame there, for a command to act on.
  void select(const Context& context);

 private:
  Session& session_;
  std::optional<GpuFocus> gpu_focus_;
  std::vector<NotableThread> notable_;
  std::vector<HostThread> host_;
  bool host_is_outdated_ = true;
};

// The body of the changedCudaFocus event, and of the response to changeCudaFocus.
Json cuda_focus_json(const std::optional<GpuFocus>& focus);

}  // namespace warpsight::dap
