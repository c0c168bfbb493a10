#pragma once

// Puts the library of debugger/nan/tool into a job, and talks to each process that loads it.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "debugger/machine/machine.hpp"
#include "debugger/nan/stores/held_store.hpp"

namespace warpsight::nan {

// For each word of a store, the tool::WordType bits of the types in which it is to be checked from now on.
using WordTypes = std::array<std::uint32_t, 4>;

class StoreWatch {
 public:
  struct Handlers {
    // It runs in a task, and may wait. With no verdict, the thread stays held until the job is ended.
    std::function<std::optional<WordTypes>(int process, HeldStore& held)> judge;
    // Something has gone wrong, so that some of the process's stores are not checked.
    std::function<void(int process, const std::string& problem)> trouble;
  };

  // Stores of launches before `first_launch` are not held. Fails if the machine lacks the Sanitizer API.
  StoreWatch(std::shared_ptr<Machine> machine, std::uint64_t first_launch, Handlers handlers);
  ~StoreWatch();
  StoreWatch(const StoreWatch&) = delete;
  StoreWatch& operator=(const StoreWatch&) = delete;

  // The variables to start the job with.
  const std::vector<std::pair<std::string, std::string>>& environment() const { return environment_; }
  // How many processes have started CUDA.
  std::size_t process_count() const { return connections_.size(); }
  // For a job that has ended: lets each process's last messages be handled.
  void await_conversations();

 private:
  class Connection;

  void converse(int process, Connection& connection);

  std::shared_ptr<Machine> machine_;
  Handlers handlers_;
  std::unique_ptr<Scratch> folder_;
  std::vector<std::pair<std::string, std::string>> environment_;
  std::unique_ptr<Connection> announcements_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::map<int, Future<>> conversations_;  // By process.
  Tasks tasks_;
};

}  // namespace warpsight::nan
