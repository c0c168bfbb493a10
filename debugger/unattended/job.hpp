#pragma once

// The user's command with all its descendants. It has our input, output and signals, and doesn't outlive us.

#include <memory>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight {

class Job {
 public:
  virtual ~Job() = default;

  // Of the command itself.
  virtual Future<ExitStatus> exited() const = 0;
  // Those that still run, by their numbers on the machine.
  virtual std::vector<int> processes() = 0;
  // How many times the user has sent SIGINT, which an attached debugger would keep for itself.
  virtual int interrupts() const = 0;
  virtual void signal(const std::vector<int>& processes, int number) = 0;
  // From now on our input and our signals are our own.
  virtual void stop_passing_input() = 0;

  // Gives what still runs a moment to finish, then asks it to, then kills it.
  void end();

 protected:
  virtual void kill_all() = 0;
};

// The one of the two below that suits the machine.
std::unique_ptr<Job> start_job(const std::shared_ptr<Machine>& machine, const Invocation& invocation);
// There can be one at a time. If the command can't be started, exited() fails.
std::unique_ptr<Job> start_local_job(const Invocation& invocation);
// Through any machine, and so through pipes.
std::unique_ptr<Job> start_relayed_job(std::shared_ptr<Machine> machine, Invocation invocation);

}  // namespace warpsight
