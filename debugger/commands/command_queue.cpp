#include "debugger/commands/command_queue.hpp"

#include <utility>

#include "base/error.hpp"

namespace warpsight {

Future<> CommandQueue::add(std::function<void()> job) {
  const Future<> done;
  jobs_.push_back({std::move(job), done});
  if (!std::exchange(working_, true)) tasks_.spawn([this] { work(); });
  return done;
}

Future<> CommandQueue::add(std::string command, Interpreter::Show show) {
  return add([this, command = std::move(command), show = std::move(show)] { interpreter_.execute(command, show); });
}

void CommandQueue::work() {
  for (bool more = true; more;) {
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    try {
      if (interpreter_.memory().wants_quit) fail("The session has ended.");
      job.work();
      job.done.set();
    } catch (const std::exception&) {
      job.done.set_failure(std::current_exception());
    } catch (const Cancelled&) {
      job.done.set_failure(std::make_exception_ptr(Error("Interrupted.")));
      throw;
    }
    working_ = more = !jobs_.empty();
    if (after_job_) after_job_();
    if (more && jobs_.empty()) working_ = more = false;
  }
}

void CommandQueue::drop_waiting() {
  for (const auto& job : std::exchange(jobs_, {})) job.done.set_failure(std::make_exception_ptr(Error("Interrupted.")));
}

void CommandQueue::interrupt() {
  drop_waiting();
  interpreter_.session().interrupt();
}

void CommandQueue::cancel() {
  drop_waiting();
  tasks_.cancel();
  working_ = false;
}

}  // namespace warpsight
