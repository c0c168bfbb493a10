#include "base/event_loop.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <utility>  // Before Asio, which omits it in Boost 1.74.

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>
#include <string>

namespace warpsight {
namespace {

namespace asio = boost::asio;
using Waitable = asio::posix::stream_descriptor;

asio::io_context& loop() {
  // Never destroyed: static objects may hold handles until the very end.
  static auto* const context = [] {
    auto* created = new asio::io_context(1);
    created->get_executor().on_work_started();
    std::signal(SIGPIPE, SIG_IGN);
    return created;
  }();
  return *context;
}

}  // namespace

void post(std::function<void()> action) { asio::post(loop(), std::move(action)); }

void run_one_event() { loop().run_one(); }

struct Timer::State {
  asio::steady_timer timer{loop()};
  unsigned generation = 0;  // A wait that has already expired can't be cancelled, only ignored.
};

Timer::Timer() : state_(std::make_shared<State>()) {}
Timer::~Timer() { cancel(); }

void Timer::start(Duration delay, std::function<void()> action) {
  state_->timer.expires_after(delay);
  state_->timer.async_wait([state = state_, generation = ++state_->generation, action = std::move(action)](auto) {
    if (state->generation == generation) action();
  });
}

void Timer::cancel() {
  ++state_->generation;
  state_->timer.cancel();
}

struct SignalWatch::State : std::enable_shared_from_this<State> {
  asio::signal_set signals{loop()};
  std::function<void(int)> on_signal;
  bool open = true;

  void wait() {
    signals.async_wait([self = shared_from_this()](auto error, int signal) {
      if (error || !self->open) return;
      self->wait();
      self->on_signal(signal);
    });
  }
};

SignalWatch::SignalWatch(std::initializer_list<int> signals, std::function<void(int)> on_signal)
    : state_(std::make_shared<State>()) {
  for (const int signal : signals) {
    state_->signals.add(signal);
    // Asio installs its handler without SA_RESTART, which would make blocking writes fail at random.
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    action.sa_flags |= SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  state_->on_signal = std::move(on_signal);
  state_->wait();
}

SignalWatch::~SignalWatch() {
  state_->open = false;
  state_->signals.clear();
  state_->signals.cancel();
}

struct ReadWatch::State : std::enable_shared_from_this<State> {
  Waitable waitable{loop()};
  std::function<void()> on_readable;

  void wait() {
    const auto wake = [self = shared_from_this()](auto...) {
      if (self->waitable.is_open() && self->readable()) self->on_readable();
      if (self->waitable.is_open()) self->wait();
    };
    // Regular files, which epoll refuses, are always readable.
    if (readable()) {
      asio::post(loop(), wake);
      return;
    }
    const int flags = fcntl(waitable.native_handle(), F_GETFL);
    waitable.async_wait(Waitable::wait_read, wake);
    fcntl(waitable.native_handle(), F_SETFL, flags);
  }

  bool readable() {
    pollfd query{.fd = waitable.native_handle(), .events = POLLIN};
    return poll(&query, 1, 0) > 0;
  }
};

ReadWatch::ReadWatch(int descriptor, std::function<void()> on_readable) : state_(std::make_shared<State>()) {
  state_->waitable.assign(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  state_->on_readable = std::move(on_readable);
  state_->wait();
}

ReadWatch::~ReadWatch() { ::close(state_->waitable.release()); }

struct Stream::State : std::enable_shared_from_this<State> {
  Waitable waitable{loop()};
  std::function<void(std::string_view)> on_data;
  std::function<void()> on_end;
  std::string queue;
  bool flush_due = false;
  bool closing = false;
  bool ended = false;

  // False once nothing more is there to read for now.
  bool read_some() {
    if (ended || !on_data || !waitable.is_open()) return false;
    std::array<char, 1 << 16> buffer;
    const ssize_t count = ::read(waitable.native_handle(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    if (count > 0) {
      on_data({buffer.data(), static_cast<std::size_t>(count)});
      return true;
    }
    ended = true;
    if (on_end) on_end();
    return false;
  }

  void keep_reading() {
    const auto again = [self = shared_from_this()](auto...) { self->keep_reading(); };
    if (read_some()) {
      asio::post(loop(), again);
    } else if (!ended && waitable.is_open()) {
      waitable.async_wait(Waitable::wait_read, again);
    }
  }

  void flush() {
    if (!waitable.is_open()) return;
    while (!queue.empty()) {
      const ssize_t count = ::write(waitable.native_handle(), queue.data(), queue.size());
      if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
        waitable.async_wait(Waitable::wait_write, [self = shared_from_this()](auto) { self->flush(); });
        return;
      }
      queue.erase(0, count < 0 ? std::string::npos : static_cast<std::size_t>(count));
    }
    flush_due = false;
    if (closing) shut();
  }

  void shut() {
    if (waitable.is_open()) ::close(waitable.release());
  }
};

Stream::Stream(Descriptor descriptor) : state_(std::make_shared<State>()) {
  state_->waitable.assign(descriptor.release());
  state_->waitable.non_blocking(true);
}

Stream::~Stream() { state_->shut(); }

void Stream::read(std::function<void(std::string_view)> on_data, std::function<void()> on_end) {
  state_->on_data = std::move(on_data);
  state_->on_end = std::move(on_end);
  post([state = state_] { state->keep_reading(); });
}

void Stream::drain() {
  // Bounded, since a writer may be faster than we are.
  constexpr int max_reads = 256;
  const auto state = state_;
  for (int reads = 0; reads < max_reads && state->read_some();) ++reads;
}

void Stream::write(std::string_view bytes) {
  if (state_->closing) return;
  state_->queue += bytes;
  if (!std::exchange(state_->flush_due, true)) post([state = state_] { state->flush(); });
}

void Stream::close() {
  state_->closing = true;
  if (!state_->flush_due) state_->shut();
}

}  // namespace warpsight
