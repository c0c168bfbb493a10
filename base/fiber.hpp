#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace warpsight {

// A function with a stack of its own, which can be left and entered again. Use it through base/tasks.hpp.
// Boost.Context would do the same, but needs a compiled library where we otherwise use only Boost's headers.
class Fiber : public std::enable_shared_from_this<Fiber> {
 public:
  explicit Fiber(std::function<void()> body);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Null on the main stack.
  static Fiber* current();

  // Runs until the next suspend() or the end. Does nothing to a fiber that is running or finished.
  void resume();
  void suspend();
  bool finished() const { return finished_; }
  // A fiber that cancels its own group is still running on its stack when the group lets go of it.
  void outlive_owner();

  bool cancelled = false;

 private:
  // The C++ runtime's list of exceptions being handled. It is per thread, and must be per stack.
  struct ExceptionsInFlight {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  static void enter();
  void swap_exceptions();

  std::function<void()> body_;
  void* stack_;
  ucontext_t context_{};
  ucontext_t caller_{};
  ExceptionsInFlight exceptions_;
  std::shared_ptr<Fiber> self_;
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_size_ = 0;
  bool running_ = false;
  bool finished_ = false;
};

}  // namespace warpsight
