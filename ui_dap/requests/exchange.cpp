#include <chrono>
#include <utility>

#include "ui_dap/requests/requests.hpp"

namespace warpsight::dap {

bool Exchange::begin_answer() {
  progress_timer_.cancel();
  if (std::exchange(shows_progress_, false)) {
    connection.editor.send_event("progressEnd", {{"progressId", std::to_string(request_.seq)}});
  }
  return !std::exchange(answered_, true);
}

void Exchange::respond(Json body) {
  if (begin_answer()) connection.editor.respond(request_, std::move(body));
}

void Exchange::respond_with_error(const std::string& message) {
  if (begin_answer()) connection.editor.respond_with_error(request_, message);
}

void Exchange::refuse(std::string_view reason) {
  if (begin_answer()) connection.editor.refuse(request_, reason);
}

void Exchange::show_progress(std::string title) {
  constexpr std::chrono::milliseconds patience(500);
  if (!connection.editor.shows_progress) return;
  progress_timer_.start(patience, [this, title = std::move(title)] {
    shows_progress_ = true;
    connection.editor.send_event("progressStart", {{"progressId", std::to_string(request_.seq)},
                                                   {"requestId", request_.seq},
                                                   {"title", title},
                                                   {"cancellable", true}});
  });
}

void Exchange::perform(const Debuggee::Job& job) {
  debuggee().perform([&] {
    if (answered_) return;
    job_runs_ = true;
    job();
    job_runs_ = false;
  });
}

// cuda-gdb can't take back a query, so that runs to its end and its result is dropped.
void Exchange::cancel() {
  if (answered_) return;
  refuse("cancelled");
  if (job_runs_) debuggee().session.interrupt();
}

}  // namespace warpsight::dap
