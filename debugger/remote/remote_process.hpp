#pragma once

#include <memory>

#include "base/process.hpp"
#include "debugger/remote/link.hpp"

namespace warpsight::remote {

class RemoteProcess : public Process {
 public:
  RemoteProcess(std::shared_ptr<Link> link, const Invocation& invocation, Handlers handlers);
  ~RemoteProcess() override;

  void write(std::string_view bytes) override;
  void close_input() override;
  void signal(int number) override;
  Future<ExitStatus> exited() const override;
  // Waits until the far side has told it.
  std::optional<int> id() const override;

  // From now on the far side writes a fence to that terminal before each piece of this process's output, and the
  // piece is held here until the fence has come out of the terminal. Returns what to call for each fence's words.
  std::function<void(std::string_view)> fence_with(const std::string& terminal);

 private:
  class Job;
  std::shared_ptr<Link> link_;
  std::shared_ptr<Job> job_;
};

}  // namespace warpsight::remote
