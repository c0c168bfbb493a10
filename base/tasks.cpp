#include "base/tasks.hpp"

#include "base/error.hpp"
#include "base/fiber.hpp"

namespace warpsight {
namespace {

// What wakes the caller's wait: nothing outside a task, where the caller turns the loop itself.
std::function<void()> waker() {
  Fiber* const fiber = Fiber::current();
  if (fiber == nullptr) return [] {};
  return [weak = fiber->weak_from_this()] {
    post([weak] {
      if (const auto waiting = weak.lock()) waiting->resume();
    });
  };
}

// May return early, so callers test their condition again.
void block() {
  if (Fiber* const fiber = Fiber::current()) {
    if (!fiber->cancelled) fiber->suspend();
    if (fiber->cancelled) throw Cancelled{};  // NOLINT(bugprone-std-exception-baseclass): see its declaration
  } else {
    run_one_event();
  }
}

}  // namespace

void Latch::set() {
  set_ = true;
  for (const auto& wake : std::exchange(waiters_, {})) wake();
}

void Latch::wait() {
  if (set_) return;
  waiters_.push_back(waker());
  while (!set_) block();
}

bool Latch::wait_for(Duration limit) {
  if (set_) return true;
  waiters_.push_back(waker());
  bool expired = false;
  Timer timer;
  timer.start(limit, [&expired, wake = waker()] {
    expired = true;
    wake();
  });
  while (!set_ && !expired) block();
  return set_;
}

void sleep_for(Duration delay) { Latch().wait_for(delay); }

void give_way() {
  static Clock::time_point last_turn;
  if (Fiber::current() == nullptr || Clock::now() - last_turn < std::chrono::milliseconds(1)) return;
  sleep_for({});
  last_turn = Clock::now();
}

void Tasks::start(std::function<void()> body) {
  std::erase_if(fibers_, [](const auto& fiber) { return fiber->finished(); });
  const auto fiber = fibers_.emplace_back(std::make_shared<Fiber>(std::move(body)));
  fiber->resume();
}

void Tasks::cancel() {
  while (!fibers_.empty()) {
    const auto fiber = std::move(fibers_.back());
    fibers_.pop_back();
    fiber->cancelled = true;
    fiber->resume();
    fiber->outlive_owner();
  }
}

// A waiter in another group was not cancelled itself, so it gets an ordinary failure.
std::exception_ptr Tasks::outcome_of_current_exception() {
  try {
    throw;
  } catch (const Cancelled&) {
    return std::make_exception_ptr(Error("Cancelled."));
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace warpsight
