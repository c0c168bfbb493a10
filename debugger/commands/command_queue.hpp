#pragma once

// Runs a front end's commands one at a time, in the order given. Queries need no place in it: they run side by side.

#include <deque>
#include <functional>
#include <string>

#include "debugger/commands/interpreter.hpp"

namespace warpsight {

class CommandQueue {
 public:
  // `after_job` is called after each job, when busy() already says whether another follows.
  explicit CommandQueue(Interpreter& interpreter, std::function<void()> after_job = {})
      : interpreter_(interpreter), after_job_(std::move(after_job)) {}

  // These return at once. The future has the job's failure, and fails too if the job is dropped before it starts.
  Future<> add(std::function<void()> job);
  Future<> add(std::string command, Interpreter::Show show);

  // Stops the program or the present job, and drops those that wait.
  void interrupt();
  // Unwinds the present job too.
  void cancel();

  bool busy() const { return working_; }
  std::size_t waiting() const { return jobs_.size(); }

 private:
  struct Job {
    std::function<void()> work;
    Future<> done;
  };

  void work();
  void drop_waiting();

  Interpreter& interpreter_;
  std::function<void()> after_job_;
  std::deque<Job> jobs_;
  bool working_ = false;
  Tasks tasks_;
};

}  // namespace warpsight
