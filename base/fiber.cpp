#include "base/fiber.hpp"

#include <cxxabi.h>
#include <sys/mman.h>

#include <new>
#include <utility>
#include <vector>

// Present only under AddressSanitizer, which must be told when the stack changes.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom, std::size_t* old_size);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace warpsight {
namespace {

// Address space only: pages are committed as they are touched.
constexpr std::size_t stack_size = 2 << 20;
constexpr std::size_t guard_size = 128 << 10;
constexpr std::size_t max_spare_stacks = 64;

Fiber* running_fiber = nullptr;

std::vector<void*>& spare_stacks() {
  static auto* const stacks = new std::vector<void*>;
  return *stacks;
}

void* take_stack() {
  if (auto& spare = spare_stacks(); !spare.empty()) {
    void* const stack = spare.back();
    spare.pop_back();
    return stack;
  }
  void* const stack =
      mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  mprotect(stack, guard_size, PROT_NONE);
  return stack;
}

void return_stack(void* stack) {
  if (stack == nullptr) return;
  if (spare_stacks().size() < max_spare_stacks) {
    spare_stacks().push_back(stack);
  } else {
    munmap(stack, stack_size);
  }
}

void announce_leaving(void** fake_stack, const void* bottom, std::size_t size) {
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(fake_stack, bottom, size);
}

void announce_arrival(void* fake_stack, const void** old_bottom, std::size_t* old_size) {
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(fake_stack, old_bottom, old_size);
}

// swapcontext, spelled out: AddressSanitizer intercepts that name to print a warning.
[[gnu::noinline]] void switch_context(ucontext_t& from, const ucontext_t& to) {
  volatile bool returned = false;
  getcontext(&from);
  if (returned) return;
  returned = true;
  setcontext(&to);
}

}  // namespace

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)), stack_(take_stack()) {
  getcontext(&context_);
  context_.uc_stack.ss_sp = stack_;
  context_.uc_stack.ss_size = stack_size;
  makecontext(&context_, &Fiber::enter, 0);
}

Fiber::~Fiber() { return_stack(stack_); }

Fiber* Fiber::current() { return running_fiber; }

void Fiber::enter() {
  Fiber& self = *running_fiber;
  announce_arrival(nullptr, &self.caller_stack_, &self.caller_stack_size_);
  std::exchange(self.body_, {})();
  self.finished_ = true;
  announce_leaving(nullptr, self.caller_stack_, self.caller_stack_size_);
  setcontext(&self.caller_);
}

void Fiber::swap_exceptions() {
  std::swap(exceptions_, *reinterpret_cast<ExceptionsInFlight*>(abi::__cxa_get_globals()));
}

void Fiber::resume() {
  if (running_ || finished_) return;
  const auto keep_alive = shared_from_this();
  Fiber* const caller = std::exchange(running_fiber, this);
  running_ = true;
  swap_exceptions();
  void* fake_stack = nullptr;
  announce_leaving(&fake_stack, stack_, stack_size);
  switch_context(caller_, context_);
  announce_arrival(fake_stack, nullptr, nullptr);
  swap_exceptions();
  running_ = false;
  running_fiber = caller;
  if (finished_) {
    return_stack(std::exchange(stack_, nullptr));
    self_.reset();
  }
}

void Fiber::suspend() {
  void* fake_stack = nullptr;
  announce_leaving(&fake_stack, caller_stack_, caller_stack_size_);
  switch_context(context_, caller_);
  announce_arrival(fake_stack, &caller_stack_, &caller_stack_size_);
}

void Fiber::outlive_owner() {
  if (!finished_) self_ = shared_from_this();
}

}  // namespace warpsight
