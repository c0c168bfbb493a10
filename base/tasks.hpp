#pragma once

// Stackful coroutines on the event loop. Code that needs an answer just waits for it (Future::get): in a task that
// suspends the task, and outside one it turns the loop. So diagnosis and commands are ordinary functions, whether
// their facts come from a file or from a cuda-gdb far away.

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/event_loop.hpp"

namespace warpsight {

// Thrown out of a wait when the task's group is cancelled. It is no std::exception, so that handlers let it pass.
struct Cancelled {};

// Something that happens once, and can be waited for.
class Latch {
 public:
  bool is_set() const { return set_; }
  void set();
  void wait();
  // False when the time ran out first.
  bool wait_for(Duration limit);

 private:
  bool set_ = false;
  std::vector<std::function<void()>> waiters_;
};

void sleep_for(Duration delay);
// For a long computation to call often, so that keys are answered meanwhile. In a task, it lets the loop turn about
// once a millisecond.
void give_way();

// A value, or a failure, that may not have arrived yet. Copies share it. Ask for several before getting the first, and
// their round trips overlap.
template <class T = std::monostate>
class Future {
 public:
  Future() = default;

  bool ready() const { return state_->done.is_set(); }
  bool wait_for(Duration limit) const { return Future(*this).state_->done.wait_for(limit); }

  const T& get() const& {
    const auto state = state_;
    state->done.wait();
    if (state->failure) std::rethrow_exception(state->failure);
    return *state->value;
  }
  T get() && {
    get();
    return state_.use_count() == 1 ? std::move(*state_->value) : *state_->value;
  }

  // For the producer. Only the first of these calls counts.
  void set(T value = {}) const {
    if (ready()) return;
    state_->value.emplace(std::move(value));
    state_->done.set();
  }
  void set_failure(const std::exception_ptr& failure) const {
    if (ready()) return;
    state_->failure = failure;
    state_->done.set();
  }

 private:
  struct State {
    Latch done;
    std::optional<T> value;
    std::exception_ptr failure;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

class Fiber;

// Owns tasks, and unwinds those still waiting when it goes. Declare it after the members that its tasks use.
class Tasks {
 public:
  Tasks() = default;
  ~Tasks() { cancel(); }
  Tasks(const Tasks&) = delete;
  Tasks& operator=(const Tasks&) = delete;

  // Runs `work` at once, up to its first wait. Its result, or what it throws, arrives in the future.
  template <class Work>
  auto spawn(Work work) {
    using Result = std::invoke_result_t<Work&>;
    Future<std::conditional_t<std::is_void_v<Result>, std::monostate, Result>> future;
    start([future, work = std::move(work)]() mutable {
      try {
        if constexpr (std::is_void_v<Result>) {
          work();
          future.set();
        } else {
          future.set(work());
        }
      } catch (...) {
        future.set_failure(outcome_of_current_exception());
      }
    });
    return future;
  }

  void cancel();

 private:
  void start(std::function<void()> body);
  static std::exception_ptr outcome_of_current_exception();

  std::vector<std::shared_ptr<Fiber>> fibers_;
};

}  // namespace warpsight
