// The events that bring the editor's picture up to date with the session.

#include <csignal>
#include <utility>

#include "base/error.hpp"
#include "base/process.hpp"
#include "ui_dap/state/debuggee.hpp"
#include "ui_dap/state/stop_description.hpp"

namespace warpsight::dap {
namespace {

// As a shell would give it.
int exit_code_of(const Exited& exit) {
  for (int signal = 1; !exit.code && signal < NSIG; ++signal) {
    if (signal_name(signal) == exit.signal) return ExitStatus{.signal = signal}.shell_code();
  }
  return exit.code.value_or(-1);
}

}  // namespace

// The editor shows the place of a stop itself.
void Debuggee::print_news(const Outputs& outputs) {
  auto news = outputs;
  std::erase_if(news, [](const Output& output) {
    const auto* const stopped = std::get_if<StopShown>(&output);
    return std::holds_alternative<SourceListing>(output) || std::holds_alternative<FocusShown>(output) ||
           (stopped != nullptr && stopped->stop.detail.empty());
  });
  editor_.print(text_of(news));
}

void Debuggee::announce() {
  if (!started_ || shown_ == Shown::ended || is_at_hidden_stop()) return;
  if (std::holds_alternative<Running>(session.state())) return;
  hides_interruption_ = false;
  if (tour_ && session.stop() == nullptr && tour_->leave_exit()) {
    // Ending the session here would take away stepping back.
    editor_.print("The recording ends there. This is its last stop.", "important");
    shown_ = Shown::nothing;
  }
  if (session.stop() == nullptr || interpreter.memory().wants_quit) return announce_end();
  breakpoints.announce_changes();
  if (shown_ != Shown::stopped || session.moves() != shown_moves_) return announce_stop();
  announce_focus(false);
  if (std::exchange(shown_epoch_, session.epoch()) != session.epoch() && editor_.takes_invalidation) {
    editor_.send_event("invalidated", {{"areas", {"variables"}}});
  }
}

void Debuggee::announce_stop() {
  frames.clear();
  variables.clear();
  threads.on_new_stop();
  shown_ = Shown::stopped;
  shown_moves_ = session.moves();
  send_stopped();
  if (std::exchange(shown_gpu_focus_, threads.gpu_focus()) != threads.gpu_focus()) {
    editor_.send_event("changedCudaFocus", cuda_focus_json(shown_gpu_focus_));
  }
}

void Debuggee::announce_focus(bool editor_asked) {
  threads.follow_focus();
  const bool moved_on_gpu = std::exchange(shown_gpu_focus_, threads.gpu_focus()) != threads.gpu_focus();
  if (moved_on_gpu) editor_.send_event("changedCudaFocus", cuda_focus_json(shown_gpu_focus_));
  // Only a stopped event makes an editor select another thread, and some editors refresh on no other.
  const bool refreshes = editor_.takes_invalidation || editor_asked;
  if (threads.id_of_session_focus() != shown_thread_ || (moved_on_gpu && !refreshes)) {
    send_stopped();
  } else if (moved_on_gpu && editor_.takes_invalidation) {
    editor_.send_event("invalidated", {{"areas", {"threads", "stacks", "variables"}}});
  }
}

void Debuggee::send_stopped() {
  const auto& stop = *session.stop();
  shown_epoch_ = session.epoch();
  shown_thread_ = threads.id_of_session_focus();
  editor_frame_ = FrameHandle{shown_thread_};
  const auto description = describe_stop(stop, session.focus());
  Json body{{"reason", description.reason}, {"threadId", shown_thread_}, {"allThreadsStopped", true}};
  if (!description.title.empty()) body["description"] = description.title;
  if (!description.summary.empty()) body["text"] = description.summary;
  if (description.reason == "breakpoint" && stop.breakpoint) {
    const auto [reason, id] = breakpoints.identify(*stop.breakpoint);
    body["reason"] = stop_reason_.empty() ? reason : stop_reason_;
    if (id) body["hitBreakpointIds"] = {*id};
  }
  editor_.send_event("stopped", std::move(body));
}

void Debuggee::announce_end() {
  shown_ = Shown::ended;
  if (const auto* const lost = std::get_if<Lost>(&session.state())) editor_.print(lost->how, "important");
  if (const auto* const exit = std::get_if<Exited>(&session.state())) {
    editor_.send_event("exited", {{"exitCode", exit_code_of(*exit)}});
  }
  editor_.send_event("terminated");
}

}  // namespace warpsight::dap
